"""Turn by turn."""

from __future__ import annotations

from oxy_nb.results import Candidate
from oxy_nb.routing.inquiry import Inquiry, Proposal


def propose(inquiry: Inquiry) -> Proposal:
    catalog = inquiry.catalog
    if not (routes := catalog.agents or catalog.listed):
        return Proposal("There are no routes to take turns.")
    turn = inquiry.ledger.turn(catalog.path, inquiry.run, take=inquiry.mode == "answer")
    route = routes[turn % len(routes)]
    return Proposal(f"It is the turn of {route}.", route, 1.0, [Candidate(route, 1.0)])
