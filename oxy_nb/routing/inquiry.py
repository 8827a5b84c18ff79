"""One question on its way through a router, and what the strategies learn about it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

from oxy_nb.errors import Cancelled, ModelError, OxyError
from oxy_nb.resources import Resources
from oxy_nb.results import Candidate, Part
from oxy_nb.routing.catalog import Catalog
from oxy_nb.routing.guard.context import needs_context
from oxy_nb.routing.guard.near_miss import Fit, check
from oxy_nb.routing.ledger import Ledger
from oxy_nb.routing.routes import Route
from oxy_nb.run import Run
from oxy_nb.search.matcher import Hit

# `preview` calls no model; only `answer` takes a turn of a round robin or downloads a chat model.
Mode = Literal["preview", "decide", "answer"]

# Past `top_k`, the guard is tried only on routes at least this similar to the question.
CLOSE_SIMILARITY = 0.7
# Of more examples than this, the guard is given only those nearest to the question.
MANY_EXAMPLES = 4


@dataclass(frozen=True)
class Proposal:
    """What a strategy makes of a question. It decides if its confidence reaches the threshold."""

    reason: str
    route: str | None = None
    confidence: float = 0.0
    candidates: list[Candidate] = field(default_factory=list)
    matched: list[str] = field(default_factory=list)
    parts: list[Part] = field(default_factory=list)
    # True if a model has confirmed the route, so that it need not pass the guard.
    confirmed: bool = False


class Inquiry:
    def __init__(
        self,
        question: str,
        catalog: Catalog,
        resources: Resources,
        ledger: Ledger,
        run: Run,
        mode: Mode,
    ) -> None:
        self.question, self.catalog, self.router = question, catalog, catalog.router
        self.resources, self.ledger, self.run, self.mode = resources, ledger, run, mode
        # SQL files and workflows that a strategy chose, and the guard stopped.
        self.passed_over: list[str] = []
        # A decision makes at most one model call.
        self.model_asked = False
        self._fits: dict[str, Fit] = {}
        self._near: dict[str, list[str]] = {}

    @cached_property
    def hits(self) -> list[Hit]:
        """The routes nearest in meaning, best first."""
        catalog = self.catalog
        matcher = self.resources.search.matcher(
            catalog.collection, catalog.entries, catalog.embedding, self.run
        )
        hits = matcher.rank(self.question, self.router.top_k * self.router.factor)
        # A distant route is checked only to show its unmatched words, so one example will do.
        for hit in hits:
            close = hit.similarity >= CLOSE_SIMILARITY
            self._near[hit.key] = hit.texts if close else hit.texts[:1]
        return hits

    @cached_property
    def nearby(self) -> list[Hit]:
        """The nearest routes, to show or hint at beside a decision that does not need them."""
        if "semantic" not in self.router.strategies:
            return []
        try:
            return self.hits[: self.router.top_k]
        except ModelError as error:
            self.run.warn(f"The other routes could not be ranked. {error}")
            return []

    @cached_property
    def context(self) -> str | None:
        """Why only an agent can take this question, if that is so."""
        return needs_context(self.question, self.run.history, list(self.run.data))

    @cached_property
    def verified(self) -> Hit | None:
        """The nearest route that passes the guard, which need not be the nearest of all."""
        for rank, hit in enumerate(self.hits):
            close = rank < self.router.top_k or hit.similarity >= CLOSE_SIMILARITY
            if close and self.catalog.routes[hit.key].guarded and not self.objection(hit.key):
                return hit
        return None

    def fit(self, path: str) -> Fit:
        if path not in self._fits:
            route = self.catalog.routes[path]
            near = self._near.get(path, [])
            self._fits[path] = fit(route, self.question, self.resources, self.run, near)
        return self._fits[path]

    def objection(self, path: str) -> str | None:
        """Why a route cannot run unconfirmed, if it cannot."""
        if not self.catalog.routes[path].guarded:
            return None
        return self.context or (None if self.fit(path).passed else self.fit(path).reason)

    def can_run(self, path: str) -> bool:
        """False if no confirmation would be enough: a value, or the context, would be lost."""
        if not self.catalog.routes[path].guarded:
            return True
        return not self.context and not self.fit(path).missing


def fit(
    route: Route, question: str, resources: Resources, run: Run, near: Sequence[str] = ()
) -> Fit:
    """What the guard makes of a question, for a route whose nearest texts may be known."""

    def stored_values(column: str) -> Sequence[Any]:
        return resources.databases.values(column, route.database, run)

    defaults = resources.files.defaults
    # A taught question has no placeholders, so its values would pass for fixed words.
    examples = route.texts if route.variables else (*route.texts, *route.taught)
    if len(examples) > MANY_EXAMPLES and not route.variables:
        examples = tuple(text for text in examples if text in near) or examples
    try:
        return check(
            question,
            examples,
            route.variables,
            stored_values,
            defaults,
            sql=route.sql,
            exclusions=route.exclusions,
        )
    except Cancelled:
        raise
    except OxyError as error:
        run.warn(f"{route.path}: Its variables cannot be looked up. {error}")
        return Fit(
            False, missing=list(route.variables), reason="Its variables cannot be looked up."
        )
