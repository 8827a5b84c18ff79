"""One short model call, which chooses among the nearest routes or the router's `intents`."""

from __future__ import annotations

import itertools
import math
import re
from dataclasses import dataclass

from oxy_nb.results import Candidate
from oxy_nb.routing import chooser
from oxy_nb.routing.inquiry import Inquiry, Proposal
from oxy_nb.routing.strategies import semantic

MAX_TOKENS = 200
DEFAULT_INTENT = "default"
# For a reply that names a choice and gives no number.
UNSTATED_CONFIDENCE = 0.7
ROUTES_DESCRIBED = 3
PLAUSIBLE_SIMILARITY = 0.45
# Vendors' tokenizers differ. This counts a long word as several tokens, as they all do.
_TOKEN = re.compile(r"[A-Za-z]{1,7}|\d{1,3}|\S")
_PLAIN_REPLY = re.compile(r"\W*(?:(?:choice|route|intent)\W+)?([^\s,;(]+)[^\d\n]*([\d.]+%?)?", re.I)
_TASK = """\
Choose what should answer the user's question. Do not answer it yourself. The choices:

{choices}
- none: nothing above fits.
{caution}
Reply with JSON only: {{"choice": "NAME", "confidence": NUMBER FROM 0 TO 1}}"""
_CAUTION = """
A fixed query cannot be adapted. Choose one only if it gives exactly what is asked, with no other \
filter, period, grouping, measure or order.
"""


@dataclass(frozen=True)
class _Choice:
    route: str
    purpose: str


def propose(inquiry: Inquiry) -> Proposal:
    choices, default = _choices(inquiry), _best_of(DEFAULT_INTENT, inquiry)
    otherwise = default or inquiry.catalog.fallback
    if all(choice.route == otherwise for choice in choices.values()):
        return _no_choice("There is nothing for a model to choose between.", default, inquiry)
    try:
        reply = chooser.consult(inquiry, _task(choices, inquiry), _opening(inquiry.question))
    except chooser.NotAsked as why:
        # The default intent stands in for a model that failed only if nothing else will.
        stand_in = inquiry.model_asked and not inquiry.catalog.fallback
        return _no_choice(str(why), default if stand_in else None, inquiry)
    said, confidence = _read(reply)
    name = chooser.option_named(said, choices) or _by_route(said, choices)
    if name is None:
        declined = chooser.option_named(said, ["none", "null", DEFAULT_INTENT])
        reason = "The model found that nothing fits." if declined else "The model named no choice."
        return _no_choice(reason, default, inquiry)
    if default and confidence < inquiry.router.threshold:
        return _no_choice(f"The model was unsure of {name}.", default, inquiry)
    route = choices[name].route
    others = [] if inquiry.router.intents else semantic.candidates(inquiry)
    matched = next((other.matched for other in others if other.route == route), name)
    ranked = [Candidate(route, confidence, matched), *(c for c in others if c.route != route)]
    return Proposal(
        f"The model chose {name}.", route, confidence, ranked, [matched], confirmed=True
    )


def prompt(inquiry: Inquiry) -> str:
    return chooser.instructions(inquiry, _task(_choices(inquiry), inquiry))


def _no_choice(reason: str, default: str | None, inquiry: Inquiry) -> Proposal:
    if default is None:
        return Proposal(reason)
    confidence = max(UNSTATED_CONFIDENCE, inquiry.router.threshold)
    candidates = [Candidate(default, confidence, DEFAULT_INTENT)]
    reason += " The default intent takes the question."
    return Proposal(reason, default, confidence, candidates, [DEFAULT_INTENT])


def _choices(inquiry: Inquiry) -> dict[str, _Choice]:
    catalog, top_k = inquiry.catalog, inquiry.router.top_k
    choices = {}
    for name, paths in catalog.intents.items():
        if name != DEFAULT_INTENT and (route := _best_of(name, inquiry)):
            shown = dict.fromkeys([route, *(p for p in paths if catalog.routes[p].is_agent)])
            purposes = [_purpose(path, inquiry) for path in list(shown)[:ROUTES_DESCRIBED]]
            choices[name] = _Choice(route, " / ".join(purposes))
    routes = list(inquiry.passed_over)
    if not inquiry.router.intents:
        nearest = [hit.key for hit in inquiry.hits if not hit.excluded_by][:top_k]
        # An agent with only a role or keywords has no place in the ranking.
        unranked = [path for path in catalog.agents if not catalog.routes[path].texts]
        routes += nearest + unranked[:top_k]
    taken = {choice.route for choice in choices.values()}
    for path in routes:
        if path not in taken and _eligible(path, inquiry):
            choices[path] = _Choice(path, _purpose(path, inquiry))
    return choices


def _best_of(intent: str, inquiry: Inquiry) -> str | None:
    """The nearest of an intent's routes that may run, else its first."""
    paths = inquiry.catalog.intents.get(intent, [])
    if len(paths) > 1:
        nearest = [hit.key for hit in inquiry.hits if hit.key in paths][: inquiry.router.top_k]
        paths = nearest + [path for path in paths if inquiry.catalog.routes[path].is_agent]
    return next((path for path in paths if _eligible(path, inquiry)), None)


def _eligible(path: str, inquiry: Inquiry) -> bool:
    route = inquiry.catalog.routes[path]
    if route.is_agent or (route.guarded and not inquiry.objection(path)):
        return True
    # The model must see all of a question to vouch for a fixed answer to it.
    whole = not route.guarded or _opening(inquiry.question) == inquiry.question
    hit = next((hit for hit in inquiry.hits if hit.key == path), None)
    # A weak model says yes to anything, so it is offered only what is plausible.
    near = hit is not None and hit.similarity >= PLAUSIBLE_SIMILARITY
    plausible = (near or path in inquiry.passed_over) and not (hit and hit.excluded_by)
    return whole and plausible and inquiry.can_run(path) and chooser.may_confirm(inquiry)


def _purpose(path: str, inquiry: Inquiry) -> str:
    route = inquiry.catalog.routes[path]
    text = chooser.purpose(route)
    if not route.guarded:
        return text
    unmatched = ", ".join(inquiry.fit(path).unmatched)
    return f"a fixed query. {text}" + (f" | Words that differ: {unmatched}" if unmatched else "")


def _task(choices: dict[str, _Choice], inquiry: Inquiry) -> str:
    lines = "\n".join(f"- {name}: {choice.purpose}" for name, choice in choices.items())
    fixed = any(inquiry.catalog.routes[choice.route].guarded for choice in choices.values())
    return _TASK.format(choices=lines, caution=_CAUTION if fixed else "")


def _opening(question: str) -> str:
    beyond = next(itertools.islice(_TOKEN.finditer(question), MAX_TOKENS, None), None)
    return question[: beyond.start()] if beyond else question


def _by_route(said: str, choices: dict[str, _Choice]) -> str | None:
    names = {choice.route: name for name, choice in choices.items()}
    route = chooser.option_named(said, names)
    return names[route] if route else None


def _read(reply: str) -> tuple[str, float]:
    """The choice and the confidence, from JSON or from a plain `NAME 0.9`."""
    found = chooser.json_in(reply)
    if isinstance(found, dict):
        said = next((found[key] for key in ("choice", "route", "intent") if key in found), "")
        return str(said), _confidence(found.get("confidence"))
    plain = _PLAIN_REPLY.match(reply)
    return (plain[1].rstrip(":"), _confidence(plain[2])) if plain else ("", 0.0)


def _confidence(stated: object) -> float:
    try:
        number = float(str(stated).rstrip("%."))
    except ValueError:
        return 0.0 if str(stated).lower() == "low" else UNSTATED_CONFIDENCE
    if math.isnan(number):
        return 0.0
    return min(max(number / 100 if number > 1 else number, 0.0), 1.0)
