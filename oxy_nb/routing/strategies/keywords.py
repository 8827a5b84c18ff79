"""The share of matches, from each route's `keywords`, `role` and `patterns`."""

from __future__ import annotations

from collections import defaultdict

from oxy_nb.results import Candidate
from oxy_nb.routing.inquiry import Inquiry, Proposal
from oxy_nb.routing.rules import spaced

PATTERN_SECONDS = 1.0


def propose(inquiry: Inquiry) -> Proposal:
    rules = inquiry.catalog.rules
    if not (rules.words or rules.patterns):
        return Proposal("No route has `keywords`, a `role` or `patterns`.")
    matches: dict[str, list[str]] = defaultdict(list)
    question = spaced(inquiry.question)
    for words, owners in rules.words.items():
        if words in question:
            for route, keyword in owners.items():
                matches[route].append(keyword)
    for pattern, routes in rules.patterns.items():
        if _search(pattern, inquiry):
            for route in routes:
                matches[route].append(pattern)
    if not matches:
        return Proposal("The question holds no route's keyword or pattern.")
    total = sum(map(len, matches.values()))
    candidates = [
        Candidate(r, len(found) / total, ", ".join(found)) for r, found in matches.items()
    ]
    candidates.sort(key=lambda candidate: -candidate.score)
    best = candidates[0]
    if len(candidates) > 1 and candidates[1].score == best.score:
        reason = f"{best.route} and {candidates[1].route} have as many matches as each other."
        return Proposal(reason, None, best.score, candidates)
    reason = f"{best.route} has {len(matches[best.route])} of {total} matches: {best.matched}."
    return Proposal(reason, best.route, best.score, candidates, matches[best.route])


def _search(pattern: str, inquiry: Inquiry) -> bool:
    # Unlike `re`, this can give up on a pattern that backtracks without end.
    import regex

    try:
        return bool(regex.search(pattern, inquiry.question, timeout=PATTERN_SECONDS))
    except TimeoutError:
        message = f"The pattern `{pattern}` took too long, and was skipped. Make it simpler."
        inquiry.run.warn(inquiry.router.located(message, "routes"))
        return False
