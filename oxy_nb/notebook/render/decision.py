"""A routing decision: where the question goes, why, and what else was near."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from oxy_nb.notebook.render.markup import Content, Html, between, clip, join, spaced, tag
from oxy_nb.notebook.render.table import grid
from oxy_nb.results import Candidate, Decision

MAX_CANDIDATES = 5
_CHOSEN_BY = {
    "manual": "chosen by a person",
    "fallback": "the fallback",
    "sticky": "the earlier agent",
}


def badge(text: str, tone: str) -> Html:
    return tag(f"b.badge.{tone}", text)


def path(route: str) -> Html:
    return tag("code.path", route)


def routes_of(decision: Decision) -> list[str]:
    routes = [part.route for part in decision.parts] or [decision.route or ""]
    return [route for route in dict.fromkeys(routes) if route]


def how(decision: Decision) -> str:
    if decision.strategy is None:
        return f"confidence {decision.confidence:.2f}"
    by_strategy = f"{decision.strategy}, confidence {decision.confidence:.2f}"
    return _CHOSEN_BY.get(decision.strategy, by_strategy)


def destination(decision: Decision) -> Html:
    return spaced([*map(path, routes_of(decision)), tag("span.quiet", how(decision))])


def headline(decision: Decision) -> Html:
    if decision.route is None:
        label = badge("No route fits", "caution")
    else:
        label = badge("✓ Verified", "good") if decision.verified else badge("Routed", "plain")
    return tag("p.head", spaced([label, destination(decision)]))


def values(variables: Mapping[str, Any]) -> Html | None:
    chips = [
        tag("span.chip", tag("span.quiet", name, " = "), clip(str(value), 200))
        for name, value in variables.items()
    ]
    return tag("p.values", spaced(chips)) if chips else None


def warnings(messages: Iterable[str]) -> Html:
    return join([tag("p.warning", tag("b", "Warning: "), message) for message in messages])


def explanation(decision: Decision) -> Html:
    """The reason, the parts of a split question, and what each strategy made of it."""
    parts = [tag("li", f"“{part.question}” → ", path(part.route)) for part in decision.parts]
    attempts, said = [], list[str]()
    for attempt in decision.attempts:
        name = tag("b", "✓ " if attempt.decided else "– ", attempt.strategy)
        why = tag("span", _without(said, attempt.reason) or attempt.reason)
        attempts.append(tag("li.decided" if attempt.decided else "li", name, " ", why))
        said.append(attempt.reason)
    reason = _without(said, decision.reason)
    return join(
        reason and tag("p", reason),
        bool(parts) and tag("ul", parts),
        bool(attempts) and tag("ul.attempts", attempts),
    )


def _without(said: list[str], reason: str) -> str:
    """A reason quotes the earlier ones, which are in view already."""
    for earlier in reversed(said):
        reason = reason.replace(earlier, "")
    return reason.strip()


def score(value: float) -> Html:
    bar = tag("meter", min=0, max=1, value=f"{value:.2f}", title="Score")
    return tag("span.score", bar, f" {value:.2f}")


def marked(words: Iterable[str]) -> Html:
    return between(" ", [tag("mark", word) for word in words])


def evidence(candidate: Candidate) -> Html:
    unmatched: Content = bool(candidate.unmatched) and ["unmatched: ", marked(candidate.unmatched)]
    matched = candidate.matched and f"“{clip(candidate.matched, 200)}”"
    return tag("span.quiet", between(" · ", [matched, unmatched]))


def candidates(decision: Decision) -> Html | None:
    if not decision.candidates:
        return None
    rows = [
        (score(candidate.score), path(candidate.route), evidence(candidate))
        for candidate in decision.candidates[:MAX_CANDIDATES]
    ]
    return grid(["Score", "Route", "Nearest example"], rows)


def verdict(decision: Decision) -> Html:
    used = values(decision.variables)
    return join(headline(decision), used, warnings(decision.warnings), explanation(decision))
