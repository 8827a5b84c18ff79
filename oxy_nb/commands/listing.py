"""`oxy-nb list`."""

from __future__ import annotations

from dataclasses import dataclass

from oxy_nb.config.files import ProjectFiles
from oxy_nb.config.kinds import UNSUPPORTED, kind_of
from oxy_nb.config.routers import RouterFile
from oxy_nb.errors import ProjectError
from oxy_nb.project import Project


@dataclass(frozen=True)
class Listed:
    kind: str
    path: str
    description: str


def list_project(project: Project) -> list[Listed]:
    project.files.require_config()
    listed = [_describe(project.files, path) for path in project.files.discover()]
    return sorted(listed, key=lambda item: (item.kind != "router", item.kind, item.path))


def _describe(files: ProjectFiles, path: str) -> Listed:
    kind, description = str(kind_of(path)), ""
    try:
        if kind == "agent":
            agent = files.agent(path)
            kind = "router" if isinstance(agent, RouterFile) else kind
            description = agent.description
        elif kind == "query":
            header = files.query(path).header
            description = header.description or "".join(header.examples[:1])
        elif kind == "workflow":
            description = files.workflow(path).description
        elif kind == "semantic model":
            description = files.semantic_model(path).description
        elif kind in UNSUPPORTED:
            description = "Not supported."
    except ProjectError as error:
        description = f"Cannot be read: {error.message}"
    return Listed(kind, path, description.strip().partition("\n")[0])
