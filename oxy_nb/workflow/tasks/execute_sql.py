"""`type: execute_sql`."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Self

from pydantic import Field, model_validator

from oxy_nb.config.queries import QueryFile, QueryHeader
from oxy_nb.config.section import Template
from oxy_nb.config.templates import names_in
from oxy_nb.config.variables import resolve_variables
from oxy_nb.data.binding import Authored, marked
from oxy_nb.errors import ProjectError
from oxy_nb.workflow.scope import Outcome, Scope
from oxy_nb.workflow.tasks.task import Task, is_fixed
from oxy_nb.workflow.values import AgentText

# A name printed where a whole statement belongs: first, or as a subquery.
_STATEMENT_SLOT = re.compile(
    r"(\A\s*|(?:\A|\b(?:from|join|as|in|exists))\s*\(\s*|\bunion\s+(?:all\s+)?)"
    r"\{\{-?\s*([\w.\[\]]+)\s*-?\}\}",
    re.IGNORECASE,
)
# Oxy renders `sql_query` twice, and these carry a placeholder through its first pass.
_DEFERRED = re.compile(
    r"""\{%-?\s*(?:end)?raw\s*-?%\}|\{\{\s*(['"])(\{\{(?:[^{}]*\}\})?|\}\})\1\s*\}\}"""
)


class SQLTask(Task):
    database: str
    sql_query: str | None = None
    sql_file: str | None = None
    variables: dict[str, Any] = Field(default_factory=dict)
    dry_run_limit: int | None = None

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if (self.sql_query is None) == (self.sql_file is None):
            raise ValueError(f"The task `{self.name}` needs one of `sql_query` and `sql_file`")
        return self

    def templates(self) -> list[Template]:
        source = "sql_file" if self.sql_query is None else "sql_query"
        texts = [value for value in self.variables.values() if isinstance(value, str)]
        return [self.template(source, getattr(self, source))] + [
            self.template("variables", text) for text in texts
        ]

    def perform(self, scope: Scope) -> Outcome:
        answer = scope.resources.databases.query(
            self._sql(scope), self.database, scope.run, dry_run_limit=self.dry_run_limit
        )
        return Outcome(answer.df, answer, from_data=True)

    def _sql(self, scope: Scope) -> str:
        databases, run = scope.resources.databases, scope.run
        own = {
            name: scope.compose(self.template("variables", value))
            if isinstance(value, str)
            else value
            for name, value in self.variables.items()
        }

        def statement(value: Any) -> Any:
            if not isinstance(value, AgentText) or value.sql is None:
                return value
            sql = databases.bind(Template(value.sql), own, self.database, run) if own else value.sql
            return Authored(sql.rstrip("; \n") + "\n")

        template, names = self._source_and_names(scope, {**scope.names, **own})
        text = _STATEMENT_SLOT.sub(r"\1{{ _statement(\2) }}", template.text)
        names = {**names, "_statement": statement}
        return databases.bind(replace(template, text=text), names, self.database, run).strip()

    def _source_and_names(
        self, scope: Scope, names: Mapping[str, Any]
    ) -> tuple[Template, Mapping[str, Any]]:
        source = self.templates()[0]
        if self.sql_file is None:
            text = _DEFERRED.sub(r"\2", source.text) if self.variables else source.text
            return replace(source, text=text), names
        files = scope.resources.files
        query = _read(scope.path(source), scope)
        scope.run.warn(*query.header.warnings)
        if declared := query.header.variables:
            supplied = {name: names[name] for name in declared if name in names}
            values = resolve_variables(declared, supplied, files.defaults, query.file)
            names = {**names, **marked(declared, values, supplied)}
        return Template(query.sql, query.file, query.first_line), names

    def check(self, scope: Scope) -> None:
        files = scope.resources.files
        files.config.database(self.database)
        templates = self.templates()
        if self.sql_file and is_fixed(self.sql_file):
            query = _read(files.relative(self.sql_file), scope)
            templates.append(Template(query.sql, query.file, query.first_line))
        needed = frozenset().union(*map(names_in_sql, templates))
        needed -= self.variables.keys() - frozenset().union(*map(names_in, self.templates()[1:]))
        # SQL that is made from an earlier task's output is known only in a run.
        if needed <= scope.names.keys():
            scope.resources.databases.validate(self._sql(scope), self.database, scope.run)


def names_in_sql(template: Template) -> frozenset[str]:
    """SQL's own braces, as in `'{{1,2},{3,4}}'`, are no Jinja. Binding reports a real fault."""
    try:
        return names_in(template)
    except ProjectError:
        return frozenset()


def _read(path: str, scope: Scope) -> QueryFile:
    """A task names its own database, so as in Oxy a header that is not YAML is only a comment."""
    files = scope.resources.files
    try:
        return files.query(path)
    except ProjectError as error:
        text = files.read(path)
        # Declared variables limit what may be passed, and must not be lost.
        if re.search(r"^[\s*]*variables\s*:", text, re.MULTILINE):
            raise
        scope.run.warn(f"{error} The header is ignored.")
        return QueryFile(path, QueryHeader(), text, 1)
