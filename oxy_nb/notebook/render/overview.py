"""A router as a whole: its routes, and the decisions that it has made."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from oxy_nb.notebook.render.decision import path, score, warnings
from oxy_nb.notebook.render.markup import Content, between, clip, count, tag
from oxy_nb.notebook.render.table import Page, grid

if TYPE_CHECKING:
    import pandas as pd

    from oxy_nb.routing.routes import Route

ROUTES_SHOWN = 100
EXAMPLES_SHOWN = 3
PAIRS_SHOWN = 10
FREQUENT_QUESTIONS = 10
DECISIONS_SHOWN = 20


def routes(
    found: Sequence[Route],
    confusable: Sequence[tuple[str, str, float]],
    problems: Sequence[str],
    search: str,
) -> Content:
    words = search.lower().split()
    texts = ((r, " ".join([r.path, r.description, *r.examples]).lower()) for r in found)
    kept = [route for route, text in texts if all(word in text for word in words)]
    rows = [(path(route.path), route.kind, _about(route)) for route in kept[:ROUTES_SHOWN]]
    paths = {route.path for route in kept}
    pairs = [(score(s), path(a), path(b)) for a, b, s in confusable if a in paths or b in paths]
    cut = len(kept) > ROUTES_SHOWN and f", of which the first {ROUTES_SHOWN} are shown"
    return [
        warnings(problems),
        tag("p.title", "Easily confused"),
        grid(["Likeness", "Route", "Route"], pairs[:PAIRS_SHOWN])
        if pairs
        else tag("p.quiet", "No two routes are much alike."),
        tag("p.title", count(len(kept), "route"), cut),
        grid(["Route", "Kind", "What it answers"], rows),
    ]


def ledger(frequent: pd.DataFrame, decisions: pd.DataFrame) -> Content:
    if decisions.empty:
        return tag("p.quiet", "No question has been routed yet.")
    latest = decisions.tail(DECISIONS_SHOWN).iloc[::-1].astype(object)
    rows = [
        (
            tag("span.quiet.time", f"{row.timestamp:%Y-%m-%d %H:%M}"),
            clip(row.question, 200),
            path(row.route) if row.route else tag("span.quiet", "none"),
            tag("span.quiet", row.strategy, f" {row.confidence:.2f}"),
            row.outcome,
        )
        for row in latest.where(latest.notna(), None).itertuples()
    ]
    frequent = frequent.assign(last_asked=frequent["last_asked"].dt.strftime("%Y-%m-%d"))
    return [
        tag("p.title", "Asked most, with no verified query"),
        Page(frequent, FREQUENT_QUESTIONS).html() if len(frequent) else tag("p.quiet", "None."),
        tag("p.title", f"The latest {len(rows)} of {count(len(decisions), 'decision')}"),
        grid(["Time (UTC)", "Question", "Route", "Strategy", "Outcome"], rows),
    ]


def _about(route: Route) -> Content:
    examples = [f"“{clip(example, 120)}”" for example in route.examples[:EXAMPLES_SHOWN]]
    more = len(route.examples) - EXAMPLES_SHOWN
    listed = tag("span.quiet", between(", ", [*examples, more > 0 and f"and {more:,} more"]))
    return between(" ", [clip(route.description, 200), listed])
