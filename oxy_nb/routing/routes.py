"""A route: a file that can answer, and what it says of itself."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from pydantic import ConfigDict, Field

from oxy_nb.config.embedding import Retrieval
from oxy_nb.config.files import ProjectFiles
from oxy_nb.config.kinds import UNSUPPORTED, kind_of
from oxy_nb.config.routers import RouterFile
from oxy_nb.config.section import Document
from oxy_nb.config.variables import Variable
from oxy_nb.errors import ProjectError

RouteKind = Literal["agent", "router", "query", "workflow", "unsupported"]


@dataclass(frozen=True)
class Route:
    path: str
    kind: RouteKind
    description: str = ""
    examples: tuple[str, ...] = ()
    exclusions: tuple[str, ...] = ()
    variables: Mapping[str, Variable] = field(default_factory=dict)
    sql: str | None = None
    database: str | None = None
    given_name: str | None = None
    # What the router says of it, and what people have taught.
    role: str | None = None
    keywords: tuple[str, ...] = ()
    patterns: tuple[str, ...] = ()
    paths: tuple[str, ...] = ()
    taught: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return self.given_name or re.split(r"/|::", self.path)[-1].partition(".")[0]

    @property
    def guarded(self) -> bool:
        """True if it does one fixed thing, whatever else the question asks for."""
        return self.kind in ("query", "workflow")

    @property
    def is_agent(self) -> bool:
        return self.kind in ("agent", "router")

    @cached_property
    def texts(self) -> tuple[str, ...]:
        """What its own file gives to match on."""
        texts = (text.strip() for text in (*self.examples, self.description))
        return tuple(dict.fromkeys(filter(None, texts)))


class _Described(Document):
    """The part of a topic or an agentic workflow that a router reads."""

    model_config = ConfigDict(extra="allow")

    name: str | None = None
    description: str = ""
    retrieval: Retrieval = Field(default_factory=Retrieval)


def is_reference(src: str) -> bool:
    """True for Oxy's `integration::topic`, which names no file."""
    return "::" in src


def read_route(
    files: ProjectFiles, path: str, watch: Callable[[str], None] = lambda path: None
) -> tuple[Route, list[str]]:
    """The route in a file, and that file's warnings. `watch` is told of each file to be read."""
    watch(path)
    if is_reference(path):
        return Route(path, "unsupported", _reference_text(path)), []
    kind = kind_of(path)
    if kind == "query":
        query = files.query(path)
        header = query.header
        texts = header.description, tuple(header.examples), tuple(header.exclusions)
        route = Route(path, "query", *texts, header.variables, query.sql, header.database)
        return route, header.warnings
    if kind == "workflow":
        flow = files.workflow(path)
        texts = _texts(flow.description, flow.retrieval)
        tasks = [task.model_dump() for task in flow.tasks] if flow.variables else []
        sql = "\n".join(_task_texts(tasks, files, watch)) or None
        return Route(path, "workflow", *texts, flow.variables, sql), flow.warnings
    if kind == "agent":
        agent = files.agent(path)
        texts = _texts(agent.description, agent.retrieval)
        runs: RouteKind = "router" if isinstance(agent, RouterFile) else "agent"
        return Route(path, runs, *texts, given_name=agent.given_name), agent.warnings
    if kind in UNSUPPORTED:
        other = files.load(path, _Described.from_text)
        texts = _texts(other.description, other.retrieval)
        return Route(path, "unsupported", *texts, given_name=other.name), []
    raise ProjectError("A route must be a .sql, .agent.yml or .workflow.yml file.", path)


def _texts(description: str, retrieval: Retrieval) -> tuple[str, tuple[str, ...], tuple[str, ...]]:
    return description.strip(), tuple(retrieval.include), tuple(retrieval.exclude)


def _task_texts(node: object, files: ProjectFiles, watch: Callable[[str], None]) -> Iterator[str]:
    """Every text in a workflow's tasks, in which the guard sees how variables are compared."""
    if isinstance(node, str):
        yield node
    elif isinstance(node, list):
        for item in node:
            yield from _task_texts(item, files, watch)
    elif isinstance(node, dict):
        yield from _task_texts(list(node.values()), files, watch)
        if isinstance(path := node.get("sql_file"), str):
            watch(path)
            with suppress(ProjectError):
                yield files.query(path).sql


def _reference_text(reference: str) -> str:
    return re.sub(r"[\W_]+", " ", reference.rpartition("::")[2]).strip()
