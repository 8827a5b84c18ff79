"""What a run did, and what it cost."""

from __future__ import annotations

from collections.abc import Sequence

from oxy_nb.notebook.render.markup import Content, Html, between, clip, code, count, fold, join, tag
from oxy_nb.results import Answer, Step, Usage

MAX_STEPS = 100
MAX_SAVED_LENGTH = 4_000
MAX_SENT_LENGTH = 200_000


def duration(seconds: float) -> str:
    return f"{seconds * 1000:.0f} ms" if seconds < 1 else f"{seconds:.1f} s"


def cost(usage: Usage) -> str:
    if usage.cost is None:
        return "cost unknown"
    return f"${usage.cost:.4f}" if 0 < usage.cost < 0.1 else f"${usage.cost:.2f}"


def totals(answer: Answer) -> str:
    """Without a live call there is no time here, so that a re-run notebook is the same."""
    usage = answer.usage
    if not usage.model_calls:
        return "no model call"
    calls, tokens = count(usage.model_calls, "model call"), count(usage.tokens, "token")
    return " · ".join([duration(answer.seconds), calls, tokens, cost(usage)])


def saved_steps(steps: Sequence[Step]) -> Html:
    """The steps as a notebook keeps them: no prompt, and no result that was not shown."""
    items = [
        tag(
            "li",
            _title(step),
            step.kind == "sql" and code(clip(step.input, MAX_SAVED_LENGTH), "sql"),
            step.error and tag("p.error", clip(step.error, MAX_SAVED_LENGTH)),
        )
        for step in steps[:MAX_STEPS]
    ]
    return join(tag("ol.steps", items), _rest(steps))


def full_steps(steps: Sequence[Step]) -> Html:
    items = []
    for step in steps[:MAX_STEPS]:
        sent = "Sent to the model" if step.kind == "model" else "Input"
        if step.replayed:
            sent = "What would have been sent; a recording gave the reply"
        texts = [(sent, step.input), ("Result", step.output), ("Error", step.error)]
        body: Content = [
            [tag("p.quiet", label), code(clip(text, MAX_SENT_LENGTH))]
            for label, text in texts
            if text
        ]
        items.append(tag("li", fold(_title(step, duration(step.seconds)), body)))
    return join(tag("ol.steps", items), _rest(steps))


def diffs(steps: Sequence[Step]) -> Html:
    changes = [code(clip(step.diff, MAX_SAVED_LENGTH), "diff") for step in steps if step.diff]
    return fold("The SQL was changed", changes, open=True) if changes else Html()


def _title(step: Step, *more: str) -> Html:
    facts = [
        step.name if step.name != step.kind else "",
        "replayed" if step.replayed else "",
        f"{count(step.usage.tokens, 'token')}, {cost(step.usage)}" if step.usage.tokens else "",
        "failed" if step.error else "",
        *more,
    ]
    kind = "SQL" if step.kind == "sql" else step.kind.capitalize()
    return join(tag("b", kind), " ", tag("span.quiet", between(" · ", facts)))


def _rest(steps: Sequence[Step]) -> Content:
    return len(steps) > MAX_STEPS and tag("p.quiet", f"All {len(steps):,} are in Answer.steps.")
