"""A card as HTML. It must read well with its styles stripped, as GitHub shows it."""

from __future__ import annotations

import base64
from typing import TYPE_CHECKING, Any

from oxy_nb.config.kinds import kind_of
from oxy_nb.events import Progress
from oxy_nb.notebook.lines import quoted
from oxy_nb.notebook.render import decision as decisions
from oxy_nb.notebook.render import steps
from oxy_nb.notebook.render.markup import (
    Content,
    Html,
    between,
    clip,
    code,
    fold,
    join,
    prose,
    spaced,
    tag,
)
from oxy_nb.notebook.render.table import Page

if TYPE_CHECKING:
    from oxy_nb.notebook.render.card import Card

MAX_TEXT_LENGTH = 50_000
MAX_TASKS = 30
_TASK_MARKS = {"running": "…", "done": "✓", "cached": "✓", "skipped": "–", "failed": "✗"}


def badges(card: Card) -> list[tuple[str, str]]:
    """How far the answer can be trusted, as each badge's text and tone."""
    answer = card.answer
    if card.progress:
        return []
    if card.error:
        return [("Unfinished", "caution")]
    route = answer.decision and answer.decision.route
    if answer.verified:
        found = [("✓ Verified", "good")]
    elif not any(step.kind == "model" for step in answer.steps):
        found = [("Your SQL", "plain")] if answer.sql and not route else []
    elif route and kind_of(route) != "agent":
        found = [("Chosen by a model", "caution")]
    else:
        found = [("Written by a model", "model")]
    return [*found, ("Replayed", "plain")] if answer.replayed else found


def card_html(card: Card) -> Html:
    if card.decision:
        question = card.decision.question and tag("p.quiet", f"“{card.decision.question}”")
        candidates = tag("div.candidates", decisions.candidates(card.decision))
        return tag("div.card", question, decisions.verdict(card.decision), candidates)
    answer = card.answer
    head = [decisions.badge(*badge) for badge in badges(card)]
    if answer.decision:
        head.append(decisions.destination(answer.decision))
    return tag(
        "div.card.chosen-since" if card.after_abstaining else "div.card",
        bool(head) and tag("p.head", spaced(head)),
        decisions.values(answer.variables),
        [tag("p.note", notice) for notice in card.notices],
        _tasks(card),
        tag(
            "div.result", card.page.html() if card.page else None, card.chart and _image(card.chart)
        ),
        answer.text and prose(clip(answer.text, MAX_TEXT_LENGTH)),
        decisions.warnings(answer.warnings),
        # A cell reports its own error, beneath the card.
        card.clicked and card.error and tag("p.error", card.error, role="alert"),
        _progress(card.progress) if card.progress else _afterword(card),
    )


def _afterword(card: Card) -> Content:
    answer, decision = card.answer, card.answer.decision
    why = join(decisions.explanation(decision), decisions.candidates(decision)) if decision else ""
    totals = tag("span.quiet", " · ", steps.totals(answer))
    folds = join(
        answer.sql and fold("SQL", code(clip(answer.sql, MAX_TEXT_LENGTH), "sql")),
        why and fold("Why this route", why),
        bool(answer.outputs) and fold("Task outputs", _outputs(answer.outputs, card.page_size)),
        bool(answer.steps) and fold(["Steps", totals], steps.saved_steps(answer.steps)),
    )
    pin = card.pin and not card.error and tag("code", f"--route {quoted(card.pin)}")
    return [
        pin and tag("p.note", "To pin this route, add ", pin, " to the %%agent line."),
        steps.diffs(answer.steps),
        folds and tag("div.folds", folds),
    ]


def _progress(progress: Progress) -> Html:
    bar: Content = None
    if progress.total:
        done = progress.done or 0
        bar = [
            " ",
            tag("progress", max=progress.total, value=done),
            f" {done / 1e6:,.0f} of {progress.total / 1e6:,.0f} MB",
        ]
    return tag("p.progress", progress.text.rstrip(".… ") + "…", bar, role="status")


def _tasks(card: Card) -> Content:
    tasks = list(card.tasks.values())
    items = [
        tag(
            f"li.{task.state}",
            tag("b", _TASK_MARKS[task.state]),
            f" {task.task} ",
            tag("span.quiet", between(" · ", [task.state != "done" and task.state, task.detail])),
        )
        for task in tasks[-MAX_TASKS:]
    ]
    earlier = len(tasks) > MAX_TASKS and tag("li.quiet", f"{len(tasks) - MAX_TASKS:,} earlier")
    return bool(items) and tag("ul.tasks", earlier, items)


def _outputs(outputs: dict[str, Any], page_size: int) -> Content:
    import pandas as pd

    return [
        fold(
            name,
            Page(value, page_size).html()
            if isinstance(value, pd.DataFrame)
            else code(clip(str(value), steps.MAX_SAVED_LENGTH)),
        )
        for name, value in list(outputs.items())[:MAX_TASKS]
    ]


def _image(svg: str) -> Html:
    # As an image, an SVG can neither run a script nor fetch anything.
    source = "data:image/svg+xml;base64," + base64.b64encode(svg.encode()).decode()
    return tag("p.chart", tag("img", src=source, alt="A chart of the table"))
