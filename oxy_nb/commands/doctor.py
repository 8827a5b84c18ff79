"""`oxy-nb doctor`: whatever in a project will not run, found without calling a model."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, Literal

from oxy_nb.agent.instructions import instructions_for
from oxy_nb.agent.loop import check_agent
from oxy_nb.agent.tools import toolbox
from oxy_nb.commands.testing.cases import expected_route
from oxy_nb.commands.testing.judged import records_of
from oxy_nb.commands.testing.suite import entries_in
from oxy_nb.commands.testing.target import Target
from oxy_nb.config.kinds import UNSUPPORTED, kind_of
from oxy_nb.config.root import CONFIG_FILE
from oxy_nb.config.routers import RouterFile
from oxy_nb.config.section import Template, did_you_mean
from oxy_nb.config.templates import names_in
from oxy_nb.config.tests import Case, CustomTest
from oxy_nb.config.variables import Variable
from oxy_nb.data.binding import marked
from oxy_nb.errors import Cancelled, OxyError, ProjectError, Unsupported, located
from oxy_nb.events import Progress, progress_only
from oxy_nb.project import Listener, Project
from oxy_nb.run import Call, Run
from oxy_nb.workflow.runner import opening_scope, typed, walk
from oxy_nb.workflow.tasks.execute_sql import SQLTask, names_in_sql
from oxy_nb.workflow.tasks.task import is_fixed

_SAMPLES = {"integer": 1, "number": 1, "boolean": True, "date": "today", "period": "this month"}


@dataclass(frozen=True)
class Finding:
    # An error stops whatever needs the file; a warning does not.
    level: Literal["error", "warning"]
    file: str
    problem: str


def examine(project: Project, on_event: Listener) -> list[Finding]:
    project.files.require_config()

    def work(run: Run) -> list[Finding]:
        found: dict[str, Finding] = {}
        for path in [CONFIG_FILE, *project.files.discover()]:
            run.emit(Progress(f"Checking {path}"))
            for finding in _Examination(project, path, replace(run, warnings=[])).findings():
                # A router repeats what its routes' own files report.
                if finding.level == "error" or finding.problem not in found:
                    found[finding.problem] = finding
        return sorted(found.values(), key=lambda finding: finding.level)

    return project.new_run(progress_only(on_event), recording=False).execute(work)


class _Examination:
    """The checks of one file. One that fails does not hide the others."""

    def __init__(self, project: Project, path: str, run: Run) -> None:
        self.project, self.path, self.run = project, path, run
        self.files, self.resources = project.files, project.resources
        self.errors: list[str] = []

    def findings(self) -> list[Finding]:
        kind = kind_of(self.path)
        checks: dict[str | None, Callable[[], None]] = {
            None: self.config,
            "agent": self.agent,
            "query": self.query,
            "workflow": self.workflow,
            "semantic model": self.semantic_model,
            "test": self.tests,
        }
        with self.attempt():
            if kind in UNSUPPORTED:
                raise Unsupported(f"oxy-nb cannot run Oxy's {kind} files.")
            checks[kind]()
        return [Finding("error", self.path, error) for error in self.errors] + [
            Finding("warning", self.path, warning) for warning in self.run.warnings
        ]

    @contextmanager
    def attempt(self, line: int | None = None) -> Iterator[None]:
        try:
            yield
        except Cancelled:
            raise
        except OxyError as error:
            problem = str(error) if error.path else located(error.message, self.path, line)
            self.errors.append(self.run.redact(problem))

    def config(self) -> None:
        config, defaults = self.files.config, self.files.defaults
        self.run.warn(*config.warnings)
        with self.attempt(config.defaults.line("agent")):
            if defaults.agent:
                self.project.find_agent()
        with self.attempt(config.defaults.line("database")):
            if defaults.database:
                config.database(defaults.database)
        for model in config.models:
            with self.attempt(model.line()):
                self.resources.models.check(model.name, self.run)
        for database in config.databases:
            with self.attempt(database.line()):
                if not self.resources.databases.schema(database.name, self.run).tables:
                    self.run.warn(database.located(f"`{database.name}` has no tables."))

    def agent(self) -> None:
        agent = self.files.agent(self.path)
        self.run.warn(*agent.warnings)
        with self.attempt(agent.line("model")):
            self.resources.models.resolve(agent.model, self.run)
        with self.attempt():
            self.tests()
        if isinstance(agent, RouterFile):
            self.router(agent)
            return
        with self.attempt():
            check_agent(agent)
        for tool in agent.tools:
            with self.attempt(tool.line()):
                toolbox.check(tool, agent, self.resources, self.run)
                if (database := getattr(tool, "database", None)) and is_fixed(database):
                    self.files.config.database(database)
        for context in agent.context:
            if context.type == "semantic_model":
                for path in context.src:
                    with self.attempt(context.line()):
                        if not self.files.glob(path):
                            raise ProjectError(f"There is no semantic model {path}.")
        instructions_for(agent, "", self.resources, self.run)

    def router(self, router: RouterFile) -> None:
        with self.attempt(router.line("intent_model")):
            if router.intent_model:
                self.resources.models.resolve(router.intent_model, self.run)
        if router.anonymize:
            raise router.error("oxy-nb has no `anonymize`; see `share_with_model`.", "anonymize")
        fallback = router.route_fallback
        with self.attempt(router.line("route_fallback")):
            if fallback and fallback != "first" and not self.files.path(fallback).is_file():
                raise ProjectError(f"The `route_fallback` {fallback} does not exist.")
        self.project.routers.routes(self.path, self.run)

    def query(self) -> None:
        query, databases = self.files.query(self.path), self.resources.databases
        header, template = query.header, Template(query.sql, query.file, query.first_line)
        self.run.warn(*header.warnings)
        # Without a header it is a task's template or a hint, and has no database of its own.
        if not header.model_fields_set:
            return
        if undeclared := names_in_sql(template) - header.variables.keys() - {"now"}:
            names = ", ".join(sorted(undeclared))
            self.run.warn(f"{self.path}: It runs only if a caller supplies {names}.")
            return
        values = self.samples(header.variables, header.database)
        names_given = marked(header.variables, values, {})
        with self.attempt(query.first_line):
            sql = databases.bind(template, names_given, header.database, self.run)
            databases.validate(sql, header.database, self.run)

    def workflow(self) -> None:
        workflow = self.files.workflow(self.path)
        values = self.samples(workflow.variables, None)
        scope = opening_scope(Call(self.path), values, self.resources, self.run)
        entries = list(walk(workflow.tasks))
        known = {*scope.names, *workflow.variables, "value", *(entry.name for entry in entries)}
        for entry in entries:
            with self.attempt(entry.line()):
                task = typed(entry)
                local = getattr(task, "variables", ())
                names = names_in_sql if isinstance(task, SQLTask) else names_in
                for name in sorted(frozenset().union(*map(names, task.templates())) - known):
                    if name not in local:
                        message = f"`{name}` is no variable or task.{did_you_mean(name, known)}"
                        self.run.warn(entry.located(message))
                task.check(scope)
        self.tests()

    def semantic_model(self) -> None:
        self.run.warn(*self.files.semantic_model(self.path).warnings)

    def tests(self) -> None:
        for entry in entries_in(self.files, self.path):
            test, target = entry.test, Target(entry.target, self.project, self.run)
            self.run.warn(*test.warnings)
            with self.attempt(test.line()):
                if isinstance(test, CustomTest):
                    records_of(test, target)
                elif isinstance(test, Case):
                    expected_route(test, target)

    def samples(self, declared: Mapping[str, Variable], database: str | None) -> dict[str, Any]:
        """A value for each variable that has a default, or for which one can be made up."""
        values = {}
        for name, variable in declared.items():
            choices = list(variable.enum or ())
            if variable.values_from and kind_of(self.path) == "query":
                choices = self.resources.databases.values(variable.values_from, database, self.run)
            if variable.default is not None:
                try:
                    values[name] = variable.convert(variable.default, self.files.defaults)
                except ValueError as error:
                    raise variable.error(f"The default of `{name}` is wrong: {error}.") from None
            elif choices:
                values[name] = choices[0]
            elif known := next((t for t in variable.types if t in _SAMPLES), None):
                values[name] = Variable(type=known).convert(_SAMPLES[known], self.files.defaults)
            elif kind_of(self.path) == "query":
                values[name] = [None] if "array" in variable.types else None
        return values
