"""The row of buttons under an answer. A panel's widgets are made when it is opened."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from oxy_nb.notebook.controls import panels
from oxy_nb.notebook.controls.copying import sql_buttons
from oxy_nb.notebook.controls.kit import Kit, select
from oxy_nb.notebook.render.markup import stylesheet, tag
from oxy_nb.notebook.render.steps import duration

if TYPE_CHECKING:
    from oxy_nb.notebook.render.table import Page
    from oxy_nb.notebook.view import AnswerView

Panel = Callable[[Kit, "AnswerView"], Sequence[Any]]


class Toolbar:
    def __init__(self, kit: Kit, view: AnswerView, kept: Sequence[Any]) -> None:
        self._kit, self._view, self._kept = kit, view, kept
        self._open: tuple[Panel, Kit] | None = None
        self._buttons: dict[Panel, Any] = {}
        self._row: list[Any] = []

    def offer(self) -> None:
        card, answer = self._view.card, self._view.card.answer
        self._row = self._table_controls(card.page) if card.page else []
        by_model = any(step.kind == "model" for step in answer.steps)
        asked = self._view.question is not None
        if answer.sql and card.page and len(card.page.df):
            self._add(panels.chart, "Chart", "Draw this table")
        if by_model:
            self._add(panels.steps, "What was sent", "Each step, with what the model was sent")
        if asked and answer.decision and answer.decision.router:
            self._add(panels.routes, "Change route", "Answer by another route, or teach one")
        if (
            answer.sql
            and not (answer.verified or card.error)
            and self._view.project.files.has_config
        ):
            self._add(panels.keep, "Save as verified", "Keep this SQL as a verified query")
        if self._row or answer.steps or card.decision:
            # The card gives the time only of a run that called a model.
            untold = answer.seconds and not answer.usage.model_calls
            took = tag("span.quiet", duration(answer.seconds), title="Time") if untold else None
            last = [stylesheet("controls.css"), sql_buttons(answer), took]
            self._row.append(self._kit.html(last, "oxy-last"))
        if asked and card.decision:
            self._toggle(panels.routes)
        elif self._row:
            self._view.output.offer(*self._row, *self._kept)

    def _add(self, panel: Panel, label: str, tip: str) -> None:
        self._buttons[panel] = self._kit.button(label, partial(self._toggle, panel), tip)
        self._row.append(self._buttons[panel])

    def _toggle(self, panel: Panel) -> None:
        was, self._open = self._open, None
        shown = self._kept
        if was is None or was[0] is not panel:
            kit = self._kit.branch()
            self._open = panel, kit
            shown = [kit.box(panel(kit, self._view), "oxy-panel")]
        select(self._buttons.values(), self._open and self._buttons.get(panel))
        self._view.output.offer(*self._row, *shown)
        if was:
            was[1].close()

    def _table_controls(self, whole: Page) -> list[Any]:
        card, kit = self._view.card, self._kit

        def show(page: Page) -> None:
            card.page = page
            self._view.draw()

        def turn(pages: int) -> None:
            show((card.page or whole).turned(pages))

        def sort() -> None:
            show(whole.sorted_by(*order.value) if order.value else whole)

        if len(whole.df) < 2 or (whole.is_last and not card.answer.sql):
            return []
        turners = []
        if not whole.is_last:
            turners.append(kit.button("‹ Previous", partial(turn, -1), "The page before"))
            turners.append(kit.button("Next ›", partial(turn, 1), "The next page"))
        orders = [
            (f"{name} {arrow}", (position, descending))
            for position, name in enumerate(whole.names)
            for arrow, descending in (("↑", False), ("↓", True))
        ]
        order = kit.dropdown("Sort", [("as returned", ()), *orders], sort)
        return [*turners, order]
