"""The command line's results, shown in a notebook."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from typing import Any

from oxy_nb.cli.text import printable
from oxy_nb.events import Event
from oxy_nb.notebook.render.card import Card
from oxy_nb.notebook.view import AnswerView
from oxy_nb.notebook.workspace import Workspace
from oxy_nb.project import Project
from oxy_nb.results import Answer, Decision

# A listing is read, not sampled, so its pages are longer than an answer's.
LISTED_ROWS = 30


class NotebookConsole:
    """A `Console` in which each result takes the place of the progress that came before it."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._other: Project | None = None
        self._working: AnswerView | None = None
        self._opened = ExitStack()

    def __enter__(self) -> NotebookConsole:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        with self._opened:
            if self._working and error:
                self._working.fail(error)
            else:
                self._clear_progress()

    def project(self, path: str | None) -> Project:
        if path is not None and self._other is None:
            settings = self._workspace.settings.overrides()
            self._other = self._opened.enter_context(Project(path, settings=settings))
        return self._other or self._workspace.project

    def model(self, name: str | None) -> str | None:
        return name or self._workspace.settings.model

    def event(self, event: Event) -> None:
        if self._working is None:
            self._working = self._view()
            self._working.begin()
        self._working.on_event(event)

    def answer(self, answer: Answer) -> None:
        self._view().finish(answer)

    def decision(self, decision: Decision) -> None:
        view = self._view()
        view.output.draw(Card.of(decision, view.card.page_size))
        if decision.router:
            self._inspect(view, decision.router, decision)

    def routes(self, router: str) -> None:
        """The inspector with no question. A saved notebook keeps the list of routes."""
        project = self.project(None)
        routes = project.new_run(self.event).execute(
            lambda run: project.routers.routes(router, run)
        )
        rows = [
            {"route": r.path, "answers": r.description or "; ".join(r.examples[:3])} for r in routes
        ]
        view = self._view()
        view.output.draw(Card.of(_listing(rows), LISTED_ROWS))
        self._inspect(view, router, None)

    def table(self, rows: Sequence[Mapping[str, Any]]) -> None:
        view = self._view()
        view.card = Card(max(LISTED_ROWS, view.card.page_size))
        view.finish(_listing(rows))

    def text(self, text: str) -> None:
        self._clear_progress()
        self._workspace.shell.display_pub.publish({"text/plain": printable(text).rstrip("\n")})

    def warn(self, message: str) -> None:
        self._view().output.draw(Card.of(Answer(warnings=[message]), 1))

    def _view(self) -> AnswerView:
        view, self._working = self._working, None
        workspace = self._workspace
        return view or AnswerView(
            workspace.new_output(), self.project(None), workspace.settings.page_size
        )

    def _clear_progress(self) -> None:
        if self._working:
            self._view().output.draw(Card(1))

    def _inspect(self, view: AnswerView, router: str, decision: Decision | None) -> None:
        if kit := view.output.kit():
            from oxy_nb.notebook.controls.inspector import Inspector

            inspector = Inspector(kit, view.project, router, self._workspace.settings, decision)
            view.output.offer(inspector.widget)


def _listing(rows: Sequence[Mapping[str, Any]]) -> Answer:
    import pandas as pd

    return Answer(df=pd.DataFrame(list(rows), dtype=object))
