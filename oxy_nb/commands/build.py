"""`oxy-nb build`."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from oxy_nb.agent.tools import retrieval
from oxy_nb.config.routers import RouterFile
from oxy_nb.config.tools import RetrievalToolConfig
from oxy_nb.errors import Cancelled, OxyError
from oxy_nb.project import Listener, Project
from oxy_nb.run import Run


@dataclass(frozen=True)
class Built:
    file: str
    index: str
    entries: int = 0
    problem: str | None = None


def build_indexes(project: Project, on_event: Listener) -> tuple[list[Built], list[str]]:
    """Bring every index up to date. One that fails does not stop the others."""
    project.files.require_config()
    paths, run = project.files.discover("agent"), project.new_run(on_event)
    built = run.execute(lambda run: [b for path in paths for b in _build(project, path, run)])
    return built, run.warnings


def _build(project: Project, path: str, run: Run) -> Iterator[Built]:
    def attempt(index: str, build: Callable[[], int]) -> Built:
        try:
            return Built(path, index, build())
        except Cancelled:
            raise
        except OxyError as error:
            return Built(path, index, problem=run.redact(str(error)))

    def build_routes() -> int:
        project.routers.build(path, run)
        return len(project.routers.routes(path, run))

    try:
        agent = project.files.agent(path)
    except OxyError as error:
        yield Built(path, "", problem=str(error))
        return
    if isinstance(agent, RouterFile):
        yield attempt("routes", build_routes)
        return
    for tool in agent.tools:
        if isinstance(tool, RetrievalToolConfig):
            yield attempt(tool.name, partial(retrieval.build, tool, agent, project.resources, run))
