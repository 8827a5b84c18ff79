"""From a question to a decision: what was taught, the strategies in order, and the fallback."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from oxy_nb.config.variables import resolve_variables
from oxy_nb.results import Attempt, Candidate, Decision
from oxy_nb.routing import teaching
from oxy_nb.routing.guard.context import points_back
from oxy_nb.routing.inquiry import Inquiry, Proposal
from oxy_nb.routing.strategies import STRATEGIES, semantic

MAX_HINTS = 2
# A SQL file less similar than this would mislead an agent more than help it.
HINT_SIMILARITY = 0.5
RELATED_SIMILARITY = 0.25


class Pipeline:
    """`earlier` holds the route of each earlier turn of the session, the latest first."""

    def __init__(self, inquiry: Inquiry, earlier: list[str | None]) -> None:
        routes = inquiry.catalog.routes
        agents = [path for path in earlier if path in routes and routes[path].is_agent]
        self._inquiry = inquiry
        self._earlier = agents[0] if agents else None
        self._answered_last = bool(agents) and agents[0] == earlier[0]
        self._attempts: list[Attempt] = []
        self._proposals: dict[str, Proposal] = {}

    def decide(self) -> Decision:
        if decision := self._taught() or self._sticky():
            return decision
        for name in self._inquiry.router.strategies:
            # The model does not see the conversation, so it would lose a follow-up's thread.
            if name == "intent" and (decision := self._follow_up()):
                return decision
            if decision := self._try(name):
                return decision
        return self._follow_up() or self._fallback()

    def hints(self) -> tuple[str, ...]:
        """The SQL files that came near, for the agent that takes the question instead."""
        inquiry = self._inquiry
        hits = inquiry.nearby
        near = [h.key for h in hits if h.similarity >= HINT_SIMILARITY and not h.excluded_by]
        paths = dict.fromkeys([*inquiry.passed_over, *near])
        return tuple(p for p in paths if inquiry.catalog.routes[p].kind == "query")[:MAX_HINTS]

    def _taught(self) -> Decision | None:
        inquiry = self._inquiry
        if not (route := inquiry.catalog.taught.get(teaching.key(inquiry.question))):
            return None
        guarded = inquiry.catalog.routes[route].guarded
        if guarded and inquiry.context:
            inquiry.passed_over.append(route)
            reason = f"It was taught to go to {route}, which is passed over. {inquiry.context}"
            self._attempts.append(Attempt("manual", 1.0, reason))
            return None
        reason = "A person taught the router this question."
        return self._decision("manual", _pinned(route, reason, inquiry.question), guarded)

    def _sticky(self) -> Decision | None:
        inquiry = self._inquiry
        if not (self._earlier and inquiry.router.sticky_session):
            return None
        # A session keeps its agent, but a verified query still beats new SQL.
        if self._has_verified():
            return self._try("semantic")
        reason = "The session stays with the agent that answered before."
        return self._decision("sticky", _pinned(self._earlier, reason))

    def _has_verified(self) -> bool:
        """Whether `semantic` would run a SQL file or workflow that passes the guard."""
        inquiry = self._inquiry
        if "semantic" not in inquiry.router.strategies or not inquiry.catalog.has_guarded:
            return False
        threshold = inquiry.router.threshold
        return bool(inquiry.verified) and semantic.propose(inquiry).confidence >= threshold

    def _yields(self, strategy: str, route: str) -> bool:
        """An agent's keyword takes a verified question only if `strategies` asks for that order."""
        inquiry = self._inquiry
        by_default = "strategies" not in inquiry.router.model_fields_set
        by_rule = strategy in ("paths", "keywords") and not inquiry.catalog.routes[route].guarded
        return by_default and by_rule and self._has_verified()

    def _follow_up(self) -> Decision | None:
        if self._earlier and self._answered_last and points_back(self._inquiry.question):
            reason = "A follow-up goes to the agent that answered before."
            return self._decision("sticky", _pinned(self._earlier, reason))
        return None

    def _try(self, name: str) -> Decision | None:
        inquiry, threshold = self._inquiry, self._inquiry.router.threshold
        proposal = self._proposals[name] = STRATEGIES[name](inquiry)
        route, reason = proposal.route, proposal.reason
        if route and proposal.confidence < threshold:
            reason += f" Confidence {proposal.confidence:.2f} is below the threshold, {threshold}."
        elif route:
            objection = inquiry.objection(route)
            if self._yields(name, route):
                reason += " But a verified query answers the whole question."
                self._attempts.append(Attempt(name, proposal.confidence, reason))
                return None
            if objection is None or proposal.confirmed:
                if objection:
                    inquiry.run.warn(f"A model chose {route}, so it is not verified. {objection}")
                verified = inquiry.catalog.routes[route].guarded and objection is None
                return self._decision(name, proposal, verified)
            inquiry.passed_over.append(route)
            reason += f" It is passed over. {objection}"
        self._attempts.append(Attempt(name, proposal.confidence, reason))
        return None

    def _fallback(self) -> Decision:
        inquiry, catalog = self._inquiry, self._inquiry.catalog
        nearest = self._nearest()
        told = [a.reason for a in self._attempts if a.confidence] or ["No strategy found a route."]
        reason, route = " ".join(told), catalog.fallback
        if route and not inquiry.can_run(route):
            reason += f" The fallback cannot run. {inquiry.objection(route)}"
            route = None
        if route is None and inquiry.context and (self._earlier or len(catalog.agents) == 1):
            route = self._earlier or catalog.agents[0]
            reason += f" {inquiry.context}"
        if route is None:
            return self._decision(None, replace(nearest, route=None, reason=reason))
        reason += f" The question falls back to {route}."
        return self._decision("fallback", replace(nearest, route=route, reason=reason, matched=[]))

    def _nearest(self) -> Proposal:
        """The ranking to show when no strategy has decided."""
        proposals = [self._proposals.get("semantic"), *self._proposals.values()]
        ranked = next((p for p in proposals if p and p.candidates), None)
        if ranked:
            return ranked
        inquiry = self._inquiry
        if inquiry.catalog.fallback:
            return Proposal("")
        # The person must choose, so they need something to choose from.
        unranked = [Candidate(path, 0.0) for path in inquiry.catalog.listed]
        return Proposal("", candidates=semantic.candidates(inquiry) or unranked)

    def _candidates(self, proposal: Proposal) -> list[Candidate]:
        """The strategy's own ranking, and then the routes that are nearest in meaning."""
        inquiry = self._inquiry
        ranked = {candidate.route: candidate for candidate in proposal.candidates}
        for hit in inquiry.nearby:
            ranked.setdefault(hit.key, Candidate(hit.key, hit.score, hit.text))
        candidates, ceiling = [], 1.0
        for path in list(ranked)[: max(inquiry.router.top_k, len(proposal.parts))]:
            # Strategies score on different scales, and the list must still read best first.
            ceiling = min(ceiling, ranked[path].score)
            unmatched = inquiry.fit(path).unmatched if inquiry.catalog.routes[path].guarded else []
            candidates.append(Candidate(path, ceiling, ranked[path].matched, list(unmatched)))
        return candidates

    def _decision(
        self, strategy: str | None, proposal: Proposal, verified: bool = False
    ) -> Decision:
        inquiry = self._inquiry
        if strategy:
            self._attempts.append(Attempt(strategy, proposal.confidence, proposal.reason, True))
        if proposal.route and strategy != "manual":
            self._warn_of_unsupported(proposal.route)
        return Decision(
            proposal.route,
            strategy,
            proposal.confidence,
            self._candidates(proposal),
            proposal.matched,
            self._variables(proposal.route),
            proposal.parts,
            proposal.reason,
            question=inquiry.question,
            router=inquiry.catalog.path,
            verified=verified,
            attempts=self._attempts,
            warnings=list(inquiry.run.warnings),
        )

    def _warn_of_unsupported(self, chosen: str) -> None:
        """An agent must not quietly invent a metric that a topic defines."""
        inquiry = self._inquiry
        for hit in inquiry.nearby[:1]:
            unsupported = inquiry.catalog.routes[hit.key].kind == "unsupported"
            if unsupported and hit.key != chosen and hit.similarity >= RELATED_SIMILARITY:
                inquiry.run.warn(
                    f"The nearest route is {hit.key}, which oxy-nb cannot run. "
                    f"{chosen} does not use its definitions."
                )

    def _variables(self, path: str | None) -> dict[str, Any]:
        """The values that the route would run with, its defaults included."""
        inquiry = self._inquiry
        if path is None or not (declared := inquiry.catalog.routes[path].variables):
            return {}
        fit = inquiry.fit(path)
        if fit.missing:
            return dict(fit.variables)
        return resolve_variables(declared, fit.variables, inquiry.resources.files.defaults, path)


def _pinned(route: str, reason: str, matched: str = "") -> Proposal:
    return Proposal(reason, route, 1.0, [Candidate(route, 1.0, matched)], [matched] * bool(matched))
