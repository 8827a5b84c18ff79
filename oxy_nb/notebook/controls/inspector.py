"""The route inspector: the candidates for a question, every route, and the ledger."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache, partial
from typing import TYPE_CHECKING, Any

from oxy_nb.errors import OxyError, ProjectError
from oxy_nb.notebook.controls.choices import Choices, undo_teaching
from oxy_nb.notebook.controls.kit import Kit, reporting, select, write
from oxy_nb.notebook.output import WidgetOutput
from oxy_nb.notebook.question import Question
from oxy_nb.notebook.render import decision as decisions
from oxy_nb.notebook.render import overview
from oxy_nb.notebook.render.markup import stylesheet, tag
from oxy_nb.notebook.view import AnswerView
from oxy_nb.project import MAX_QUESTION_LENGTH, Project

if TYPE_CHECKING:
    from oxy_nb.notebook.settings import Settings
    from oxy_nb.results import Decision


class Inspector:
    def __init__(
        self, kit: Kit, project: Project, router: str, settings: Settings, decision: Decision | None
    ) -> None:
        self._kit, self._project, self._router, self._settings = kit, project, router, settings
        self._verdict = kit.html(None)
        self._rank = reporting(self._verdict, self._preview)
        typed = " ".join(decision.question.split()) if decision else ""
        self._question = kit.text("Question", typed, "Type to rank the routes", self._on_typing)
        self._choices = Choices(kit, project, router, self._run, self._on_taught)
        self._outcome, self._outcome_kit = kit.box([], "oxy-column"), kit.branch()
        self._tab_kit = kit.branch()
        tabs = {"Candidates": self._candidates, "Routes": self._routes, "Ledger": self._ledger}
        self._tabs = {
            label: kit.button(label, partial(self._open, label, make), "", "oxy-tab")
            for label, make in tabs.items()
        }
        name = kit.html([stylesheet("controls.css"), tag("span.quiet", router)], "oxy-last")
        self._bar = kit.box([*self._tabs.values(), name], "oxy-tabs")
        self.widget = kit.box([], "oxy-inspector", "oxy-replaces-card")
        self._show(decision)
        self._open("Candidates", self._candidates)

    def _open(self, label: str, make: Callable[[Kit], list[Any]]) -> None:
        old, self._tab_kit = self._tab_kit, self._kit.branch()
        self.widget.children = [self._bar, *make(self._tab_kit)]
        select(self._tabs.values(), self._tabs[label])
        old.close()

    def _candidates(self, kit: Kit) -> list[Any]:
        return [self._question, self._verdict, self._choices.widget, self._outcome]

    def _routes(self, kit: Kit) -> list[Any]:
        routers, listing = self._project.routers, kit.html(None)

        @cache
        def survey() -> tuple[Any, Any, list[str]]:
            run = self._project.new_run()
            routes = routers.routes(self._router, run)
            return routes, routers.confusable(self._router, run), run.warnings

        def draw() -> None:
            write(listing, overview.routes(*survey(), search.value))

        search = kit.text("Filter", "", "Words in a path or an example", reporting(listing, draw))
        reporting(listing, draw)()
        return [search, listing]

    def _ledger(self, kit: Kit) -> list[Any]:
        ledger, listing = self._project.routers.ledger, kit.html(None)

        def draw() -> None:
            frequent = ledger.frequent_unverified(overview.FREQUENT_QUESTIONS)
            write(listing, overview.ledger(frequent, ledger.frame()))

        reporting(listing, draw)()
        return [listing]

    def _on_typing(self) -> None:
        self._new_outcome()
        self._rank()

    def _preview(self) -> None:
        question, project = self._question.value.strip(), self._project
        try:
            if len(question) > MAX_QUESTION_LENGTH:
                raise ProjectError(f"A question can have {MAX_QUESTION_LENGTH:,} characters.")
            run = project.new_run()
            self._show(project.routers.preview(self._router, question, run) if question else None)
        except OxyError:
            self._show(None)
            raise

    def _show(self, decision: Decision | None) -> None:
        if decision is None:
            hint = "Typing here calls no model, and writes nothing to the ledger."
            write(self._verdict, tag("p.quiet", hint))
            self._choices.show("", [], None)
        else:
            write(self._verdict, decisions.verdict(decision))
            self._choices.show(decision.question, decision.candidates, decision.route)

    def _run(self, route: str) -> None:
        output = WidgetOutput(self._new_outcome())
        self._outcome.children = [output.widget]
        view = AnswerView(output, self._project, self._settings.page_size)
        asked = self._question.value
        view.question = Question(asked, self._project, self._router, model=self._settings.model)
        view.reroute(route)

    def _on_taught(self, route: str) -> None:
        kit, asked = self._new_outcome(), self._question.value
        notice = undo_teaching(kit, self._project, self._router, asked, route, self._rank)
        self._outcome.children = [notice]
        self._rank()

    def _new_outcome(self) -> Kit:
        self._outcome.children = []
        self._outcome_kit.close()
        self._outcome_kit = self._kit.branch()
        return self._outcome_kit
