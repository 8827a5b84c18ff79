"""The route whose name, description and examples are nearest in meaning."""

from __future__ import annotations

from oxy_nb.results import Candidate
from oxy_nb.routing.inquiry import Inquiry, Proposal

# The least confidence in a route whose text accounts for every word of the question.
VERIFIED_CONFIDENCE = 0.95


def candidates(inquiry: Inquiry) -> list[Candidate]:
    hits = inquiry.hits[: inquiry.router.top_k]
    return [Candidate(hit.key, hit.score, hit.text) for hit in hits]


def propose(inquiry: Inquiry) -> Proposal:
    if not inquiry.hits:
        return Proposal("No route has a description or examples.")
    nearest = candidates(inquiry)
    if hit := inquiry.verified:
        confidence = max(hit.confidence, VERIFIED_CONFIDENCE)
        example = inquiry.fit(hit.key).example or hit.text
        others = [candidate for candidate in nearest if candidate.route != hit.key]
        first = Candidate(hit.key, max(confidence, nearest[0].score), example)
        reason = f'"{example}" accounts for every word of the question.'
        return Proposal(reason, hit.key, confidence, [first, *others], [example])
    best = inquiry.hits[0]
    reason = f'The nearest route is {best.key}, by "{best.text}".'
    if best.excluded_by:
        reason += f' But it excludes "{best.excluded_by}", which is nearer.'
    return Proposal(reason, best.key, best.confidence, nearest, [best.text])
