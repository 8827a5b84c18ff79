"""Candidate routes, each with buttons to run it, teach it and read its source."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

from oxy_nb.notebook.controls.kit import Kit, reporting, write
from oxy_nb.notebook.render.decision import MAX_CANDIDATES, evidence, marked, path, score
from oxy_nb.notebook.render.markup import clip, code, tag
from oxy_nb.results import Candidate

if TYPE_CHECKING:
    from oxy_nb.project import Project

MAX_SOURCE_LENGTH = 20_000
Action = Callable[[str], object]


@dataclass
class _Row:
    route: str = ""
    label: Any = None
    box: Any = None


class Choices:
    """The rows are made once and then rewritten, so that they can follow typing."""

    def __init__(self, kit: Kit, project: Project, router: str, run: Action, taught: Action):
        self._kit, self._project, self._router = kit, project, router
        self._run, self._taught = run, taught
        self._question = ""
        self._rows: list[_Row] = []
        self._list = kit.box([], "oxy-column")
        self._detail = kit.html(None)
        self._confirmation = kit.box([], "oxy-row")
        self._asking = kit.branch()
        self._source: str | None = None
        self._other = _Row()
        self._other.label = kit.dropdown("Another route", [("", "")], self._pick_other)
        self._other.box = self._row_box(self._other)
        self.widget = kit.box([self._list, self._detail, self._confirmation], "oxy-choices")
        reporting(self._detail, self._list_routes)()

    def show(self, question: str, candidates: Sequence[Candidate], current: str | None) -> None:
        self._question, candidates = question, candidates[:MAX_CANDIDATES]
        self._clear()
        while len(self._rows) < len(candidates):
            row = _Row(label=self._kit.html(None))
            row.box = self._row_box(row)
            self._rows.append(row)
        for row, candidate in zip(self._rows, candidates, strict=False):
            row.route = candidate.route
            chosen = candidate.route == current
            name = tag("span", path(candidate.route), " ", evidence(candidate))
            selector = "div.candidate.chosen" if chosen else "div.candidate"
            write(row.label, tag(selector, score(candidate.score), name))
        rows = [*self._rows[: len(candidates)], self._other] if question else []
        self._list.children = [row.box for row in rows]

    def _list_routes(self) -> None:
        routes = self._project.routers.routes(self._router, self._project.new_run())
        self._other.label.options = [("", ""), *((route.path, route.path) for route in routes)]

    def _pick_other(self) -> None:
        self._other.route = self._other.label.value

    def _row_box(self, row: _Row) -> Any:
        def button(label: str, action: Action, tip: str) -> Any:
            def act() -> None:
                if row.route:
                    action(row.route)
                else:
                    write(self._detail, tag("p.note", "Pick a route from the list first."))

            return self._kit.button(label, reporting(self._detail, act), tip)

        buttons = [
            button("Run", self._run, "Answer by this route, this once"),
            button("Teach", self._ask_to_teach, "Send this question here from now on"),
            button("Source", self._toggle_source, "Show the route's file"),
        ]
        return self._kit.box([row.label, *buttons], "oxy-choice")

    def _toggle_source(self, route: str) -> None:
        was = self._source
        self._clear()
        if was != route:
            source = clip(self._project.files.read(route), MAX_SOURCE_LENGTH)
            language = "sql" if route.lower().endswith(".sql") else "yaml"
            shown = self._project.files.secrets.redact(source)
            write(self._detail, tag("p", path(route)), code(shown, language))
            self._source = route

    def _ask_to_teach(self, route: str) -> None:
        self._clear()
        project, question = self._project, self._question
        words = project.routers.unmatched(self._router, question, route, project.new_run())
        if not words:
            self._teach(question, route)
            return
        advice = ". Once taught, it answers this question as verified, so be sure that it is right."
        warning = tag("p.warning", path(route), " does not account for ", marked(words), advice)
        write(self._detail, warning)
        teach = reporting(self._detail, partial(self._teach, question, route))
        self._confirmation.children = [
            self._asking.button("Teach anyway", teach, "", "oxy-primary"),
            self._asking.button("Cancel", self._clear),
        ]

    def _teach(self, question: str, route: str) -> None:
        self._project.teach(question, route, self._router)
        self._clear()
        self._taught(route)

    def _clear(self) -> None:
        self._source = None
        write(self._detail)
        self._confirmation.children = []
        self._asking.close()
        self._asking = self._kit.branch()


def undo_teaching(
    kit: Kit,
    project: Project,
    router: str,
    question: str,
    route: str,
    undone: Callable[[], object] = lambda: None,
) -> Any:
    """Says what was taught, with a button that takes it back."""

    def undo() -> None:
        project.unteach(question, router)
        write(message, tag("p.note", "Undone: the router decides this question again."))
        box.children = [message]
        undone()

    taught = ["Taught: this question goes to ", path(route), " from now on."]
    message = kit.html(tag("p.success", taught, role="status"))
    box = kit.box([message, kit.button("Undo", reporting(message, undo))], "oxy-taught")
    return box
