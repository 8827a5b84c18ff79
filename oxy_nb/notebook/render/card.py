"""What an output shows, built up from a run's events."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any

from oxy_nb.cli.text import printable
from oxy_nb.errors import Cancelled, NoRoute, OxyError
from oxy_nb.events import Decided, Event, Notice, Progress, TableReady, TaskChanged, TextStreamed
from oxy_nb.notebook.render.answer import card_html
from oxy_nb.notebook.render.markup import framed, stylesheet
from oxy_nb.notebook.render.table import Page
from oxy_nb.notebook.render.text import card_text
from oxy_nb.results import Answer, Decision, Step


@dataclass
class Card:
    page_size: int
    answer: Answer = field(default_factory=Answer)
    page: Page | None = None
    # The chart, as SVG.
    chart: str | None = None
    # A decision that is shown for its own sake, with no answer.
    decision: Decision | None = None
    # Set while the work goes on.
    progress: Progress | None = None
    notices: list[str] = field(default_factory=list)
    tasks: dict[str, TaskChanged] = field(default_factory=dict)
    # Why the work ended early.
    error: str | None = None
    # True if a click drew this card, after its cell had ended.
    clicked: bool = False
    # True if that cell ended because the router abstained.
    after_abstaining: bool = False
    # The route that `--route` must name for the cell to give this answer again.
    pin: str | None = None

    @classmethod
    def of(cls, result: Answer | Decision, page_size: int) -> Card:
        card = cls(page_size)
        if isinstance(result, Decision):
            card.decision = result
        else:
            card.finish(result)
        return card

    @property
    def blank(self) -> bool:
        answer = self.answer
        answered = answer.text, answer.steps, answer.warnings, answer.decision, answer.outputs
        own = self.page, self.decision, self.progress, self.notices, self.tasks, self.clicked
        return not any(answered + own)

    def apply(self, event: Event) -> None:
        match event:
            case Progress():
                self.progress = event
            case Notice():
                self.notices.append(event.text)
            case Decided():
                self.answer = replace(self.answer, decision=event.decision)
            case TableReady():
                self.answer = replace(self.answer, df=event.df, sql=event.sql)
                self._set_table(event.df)
            case TextStreamed():
                text = event.text if event.restart else self.answer.text + event.text
                self.answer = replace(self.answer, text=text)
            case TaskChanged():
                # A new dict, since another thread may be drawing the old one.
                self.tasks = {**self.tasks, event.task: event}
            case Step():
                self.answer = replace(self.answer, steps=[*self.answer.steps, event])

    def finish(self, answer: Answer) -> None:
        self.answer = answer
        self._set_table(answer.df)
        if answer.chart is not None:
            try:
                self.set_chart(answer.chart)
            except OxyError as error:
                self.answer = replace(answer, warnings=[*answer.warnings, str(error)])
        self.progress = None

    def fail(self, error: BaseException) -> None:
        """Keep the table and the steps so far. Unfinished prose could mislead, so it goes."""
        self.progress = None
        if isinstance(error, NoRoute):
            self.answer, self.decision = Answer(), error.decision
            return
        seen = self.answer
        partial = (error.partial if isinstance(error, OxyError) else None) or seen
        self.answer = replace(
            partial, text="", df=seen.df, sql=seen.sql, decision=seen.decision, verified=False
        )
        stopped = isinstance(error, KeyboardInterrupt | Cancelled)
        self.error = "Stopped." if stopped else str(error) or type(error).__name__

    def set_chart(self, chart: Any) -> None:
        from oxy_nb.agent.charts import to_svg

        self.chart = to_svg(chart)

    def bundle(self) -> dict[str, str]:
        html = "" if self.blank else framed(stylesheet("card.css"), card_html(self))
        return {"text/html": str(html), "text/plain": printable(card_text(self))}

    def _set_table(self, df: Any) -> None:
        self.page = None if df is None else Page(df, self.page_size)
