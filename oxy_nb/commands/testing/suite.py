"""Finds a project's tests, runs them, and says which passed."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from oxy_nb.commands.testing.cases import score_case
from oxy_nb.commands.testing.judged import score_consistency, score_custom
from oxy_nb.commands.testing.target import Score, Target, brief
from oxy_nb.config.files import ProjectFiles
from oxy_nb.config.kinds import kind_of
from oxy_nb.config.tests import (
    TEST_SUFFIX,
    Case,
    ConsistencyTest,
    CustomTest,
    SuiteSettings,
    parse_test,
    parse_test_file,
)
from oxy_nb.errors import Cancelled, OxyError, ProjectError
from oxy_nb.events import Notice, Progress, progress_only
from oxy_nb.project import Listener, Project
from oxy_nb.run import Run


@dataclass(frozen=True)
class Entry:
    """One test, and the agent or workflow that it is about."""

    test: ConsistencyTest | CustomTest | Case
    target: str
    settings: SuiteSettings

    @property
    def name(self) -> str:
        if isinstance(self.test, CustomTest):
            return f"custom: {self.test.dataset}"
        if isinstance(self.test, ConsistencyTest):
            return brief(f"consistency: {self.test.question or self.test.task_ref or 'last task'}")
        return self.test.name or brief(self.test.question)


@dataclass(frozen=True)
class Result:
    passed: bool
    file: str
    test: str
    score: float
    detail: str


def entries_in(files: ProjectFiles, path: str) -> list[Entry]:
    if kind_of(path) != "test":
        owner = files.workflow(path) if kind_of(path) == "workflow" else files.agent(path)
        once = SuiteSettings(runs=1)
        return [Entry(parse_test(entry, path), path, once) for entry in owner.tests]
    suite = files.load(path, parse_test_file)
    if isinstance(suite, list):
        return []
    stem = path.removesuffix(TEST_SUFFIX).removesuffix(".agent")
    target = files.relative(suite.target or f"{stem}.agent.yml")
    if not files.path(target).is_file():
        raise suite.error(f"There is no agent {target} to test. Set `target`.", "target")
    return [Entry(case, target, suite.settings) for case in suite.cases]


def run_tests(
    project: Project, paths: Sequence[str], model: str | None, min_score: float, on_event: Listener
) -> list[Result]:
    """Run the tests in these files, folders or agents, or all. No recording is used."""
    chosen = _select(project, paths)

    def work(run: Run) -> list[Result]:
        return [result for path in chosen for result in _run_file(project, path, min_score, run)]

    results = project.new_run(progress_only(on_event), model=model, recording=False).execute(work)
    if not results:
        raise ProjectError("There are no tests. Add `tests` to an agent, or write a .test.yml.")
    redact = project.files.secrets.redact
    return [replace(result, detail=redact(result.detail)) for result in results]


def _select(project: Project, paths: Sequence[str]) -> list[str]:
    files = project.files
    everything = files.discover("agent", "workflow", "test")
    chosen = [] if paths else everything
    for given in paths:
        path = files.relative(given)
        inside = [p for p in everything if path in (".", p) or p.startswith(f"{path}/")]
        chosen += inside or [project.find_agent(given)]
    beside = {path.removesuffix(".yml") + TEST_SUFFIX for path in chosen}
    return sorted({*chosen, *beside.intersection(everything)})


def _run_file(project: Project, path: str, min_score: float, run: Run) -> Iterator[Result]:
    try:
        entries = entries_in(project.files, path)
    except ProjectError as error:
        yield Result(False, path, "", 0.0, str(error))
        return
    for entry in entries:
        run.emit(Progress(f"{path}: {entry.name}"))
        for warning in entry.test.warnings:
            run.emit(Notice(warning))
        try:
            scores = _score(entry, Target(entry.target, project, run))
        except Cancelled:
            raise
        except OxyError as error:
            yield Result(False, path, entry.name, 0.0, str(error))
            continue
        for score in scores:
            passed = (
                score.value >= min_score and score.value > 0
                if score.threshold is None
                else score.value > score.threshold
            )
            yield Result(passed, path, entry.name, round(float(score.value), 3), score.detail)


def _score(entry: Entry, target: Target) -> list[Score]:
    if isinstance(entry.test, ConsistencyTest):
        return score_consistency(entry.test, target)
    if isinstance(entry.test, CustomTest):
        return score_custom(entry.test, target)
    return [score_case(entry.test, target, entry.settings)]
