"""The strategies that a router can list, one to a file."""

from __future__ import annotations

from collections.abc import Callable

from oxy_nb.routing.inquiry import Inquiry, Proposal
from oxy_nb.routing.strategies import intent, keywords, paths, round_robin, semantic

STRATEGIES: dict[str, Callable[[Inquiry], Proposal]] = {
    "paths": paths.propose,
    "keywords": keywords.propose,
    "semantic": semantic.propose,
    "intent": intent.propose,
    "round_robin": round_robin.propose,
}
