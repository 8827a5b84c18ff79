"""A project's routers: they decide, run what they chose, and learn from corrections."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from oxy_nb.config.section import did_you_mean
from oxy_nb.errors import Cancelled, NoRoute, OxyError, ProjectError, Unsupported
from oxy_nb.events import Decided
from oxy_nb.resources import Resources
from oxy_nb.results import Answer, Attempt, Candidate, Decision
from oxy_nb.routing import teaching
from oxy_nb.routing.catalog import Catalog
from oxy_nb.routing.guard.context import needs_context
from oxy_nb.routing.guard.near_miss import Fit
from oxy_nb.routing.inquiry import Inquiry, Mode, fit
from oxy_nb.routing.ledger import Ledger, Outcome
from oxy_nb.routing.pipeline import Pipeline
from oxy_nb.routing.routes import Route, read_route
from oxy_nb.routing.strategies import intent
from oxy_nb.run import Call, Run


class Routers:
    def __init__(self, resources: Resources) -> None:
        self._resources, self._files = resources, resources.files
        self._catalogs: dict[str, Catalog] = {}
        # A turn names only the outermost router's choice, so nested ones are remembered here.
        self._nested: dict[tuple[str, str, str], str] = {}
        self.ledger = Ledger(self._files)

    def close(self) -> None:
        self.ledger.close()

    def preview(self, router: str, question: str, run: Run) -> Decision:
        """The decision as far as it can be made with no model. Nothing is recorded."""
        return self._pipeline(self._inquiry(router, question, run, "preview")).decide()

    def decide(self, router: str, question: str, run: Run) -> Decision:
        inquiry = self._inquiry(router, question, run, "decide")
        decision = self._pipeline(inquiry).decide()
        outcome: Outcome = "routed" if decision.route else "abstained"
        self.ledger.add(decision, run.model or inquiry.router.model, outcome, run)
        return replace(decision, warnings=list(run.warnings))

    def answer(self, call: Call, run: Run) -> Answer:
        inquiry = self._inquiry(call.path, call.question, run, "answer")
        pipeline = self._pipeline(inquiry)
        decision, catalog = pipeline.decide(), inquiry.catalog

        def follow(path: str, question: str) -> Answer:
            route = catalog.routes[path]
            if route.guarded:
                return self._run_fixed(route, inquiry.fit(path), question, catalog, run)
            hints = tuple(dict.fromkeys([*call.hints, *pipeline.hints()]))
            return _run_open(route, Call(path, question, call.variables, hints), run)

        answer = self._recorded(decision, catalog, follow, run)
        if run.session is not None and len(run.stack) > 1 and decision.route:
            self._nested[call.path, run.session, call.question] = decision.route
        return answer

    def answer_with(self, route: str, router: str | None, question: str, run: Run) -> Answer:
        """Run the route that a person chose."""
        catalog = self._catalog(router, run) if router else None
        chosen = (catalog and catalog.routes.get(route)) or read_route(self._files, route)[0]
        found = fit(chosen, question, self._resources, run) if chosen.guarded else None
        if found and found.unmatched:
            words = ", ".join(found.unmatched)
            run.warn(f"{route} runs as you chose, but it does not account for: {words}.")
        if found and (context := needs_context(question, run.history, list(run.data))):
            run.warn(f"{route} runs as you chose, and sees no context. {context}")
        reason = "A person chose this route."
        decision = Decision(
            route,
            "manual",
            1.0,
            [Candidate(route, 1.0, unmatched=list(found.unmatched) if found else [])],
            variables=dict(found.variables) if found else {},
            reason=reason,
            question=question,
            router=router,
            verified=chosen.guarded,
            attempts=[Attempt("manual", 1.0, reason, True)],
        )

        def follow(path: str, question: str) -> Answer:
            if found:
                return self._run_fixed(chosen, found, question, catalog, run)
            return _run_open(chosen, Call(path, question), run)

        self.ledger.correct(router, question, route, run)
        return self._recorded(decision, catalog, follow, run)

    def prompt(self, router: str, question: str, run: Run) -> str:
        """The instructions that the `intent` strategy would send."""
        return intent.prompt(self._inquiry(router, question, run, "preview"))

    def teach(self, router: str, question: str, route: str) -> None:
        run = Run(redact=self._files.secrets.redact)
        routes = self._catalog(router, run).routes
        if route not in routes:
            advice = did_you_mean(route, routes) or " Add it to `routes` first."
            raise ProjectError(f"`{route}` is not one of this router's routes.{advice}", router)
        teaching.record(self._files, router, run.redact(question), route)
        self.ledger.correct(router, question, route, run)

    def unteach(self, router: str, question: str) -> None:
        teaching.record(self._files, router, self._files.secrets.redact(question), None)

    def build(self, router: str, run: Run) -> int:
        """Bring the router's index up to date, and give the number of routes in it."""
        catalog = self._catalog(router, run)
        self._resources.search.build(catalog.collection, catalog.entries, catalog.embedding, run)
        return len(catalog.entries)

    def routes(self, router: str, run: Run) -> list[Route]:
        catalog = self._catalog(router, run)
        return [
            replace(route, examples=(*route.examples, *route.taught))
            for route in catalog.routes.values()
        ]

    def confusable(self, router: str, run: Run) -> list[tuple[str, str, float]]:
        """Pairs of routes with texts that are much alike, and how alike, the worst first."""
        catalog = self._catalog(router, run)
        search = self._resources.search
        matcher = search.matcher(catalog.collection, catalog.entries, catalog.embedding, run)
        return matcher.confusable()

    def unmatched(self, router: str, question: str, route: str, run: Run) -> list[str]:
        """The words that keep a route from running unconfirmed for this question."""
        known = self._catalog(router, run).routes.get(route) or read_route(self._files, route)[0]
        return list(fit(known, question, self._resources, run).unmatched) if known.guarded else []

    def _catalog(self, router: str, run: Run) -> Catalog:
        catalog = self._catalogs.get(router)
        if catalog is None or not catalog.watch.unchanged():
            catalog = self._catalogs[router] = Catalog(self._files, router)
        run.warn(*catalog.problems)
        return catalog

    def _inquiry(self, router: str, question: str, run: Run, mode: Mode) -> Inquiry:
        catalog = self._catalog(router, run)
        return Inquiry(question, catalog, self._resources, self.ledger, run, mode)

    def _pipeline(self, inquiry: Inquiry) -> Pipeline:
        catalog, session = inquiry.catalog, inquiry.run.session or ""
        paths = [
            self._nested.get((catalog.path, session, turn.question), turn.route)
            for turn in reversed(inquiry.run.history)
        ]
        return Pipeline(inquiry, paths)

    def _recorded(
        self,
        decision: Decision,
        catalog: Catalog | None,
        follow: Callable[[str, str], Answer],
        run: Run,
    ) -> Answer:
        """Act on a decision, with its entry in the ledger before anything runs."""
        model = run.model or (catalog.router.model if catalog else None)
        entry = self.ledger.add(decision, model, "running" if decision.route else "abstained", run)
        run.emit(Decided(decision))
        if decision.route is None:
            raise NoRoute(decision)
        outcome: Outcome = "failed"
        try:
            if decision.parts:
                answer = _joined({p.route: follow(p.route, p.question) for p in decision.parts})
            else:
                answer = follow(decision.route, decision.question)
            outcome = "answered"
        except OxyError as error:
            outcome = "stopped" if isinstance(error, Cancelled) else "failed"
            error.partial = replace(error.partial or Answer(), decision=decision)
            raise
        finally:
            self.ledger.finish(entry, outcome, run)
        # A nested router's answer has a decision of its own, which says whether it is verified.
        verified = decision.verified or bool(answer.decision and answer.decision.verified)
        variables = answer.variables if decision.verified else {}
        decision = replace(decision, variables=variables or decision.variables, verified=verified)
        return replace(answer, decision=decision, verified=verified)

    def _run_fixed(
        self, route: Route, found: Fit, question: str, catalog: Catalog | None, run: Run
    ) -> Answer:
        if found.missing:
            names = ", ".join(f"`{name}`" for name in found.missing)
            raise ProjectError(
                f"The question gives no single value for {names}. {found.reason} "
                f"Put the value in the question, or pass it to `run`.",
                route.path,
            )
        answer = replace(run.call(Call(route.path, question, found.variables)), decision=None)
        if catalog is None or not catalog.router.synthesize_results:
            return answer
        from oxy_nb.agent.summary import summarise

        router = catalog.router
        return summarise(
            question, answer, router.model, router.system_instructions, self._resources, run
        )


def _run_open(route: Route, call: Call, run: Run) -> Answer:
    if route.kind == "unsupported":
        raise Unsupported(
            "This route fits the question best, and oxy-nb cannot run its kind. No agent stands "
            "in, since it would invent the definitions. Use Oxy, or choose another route.",
            route.path,
        )
    answer = run.call(call)
    return answer if route.kind == "router" else replace(answer, decision=None)


def _joined(answers: dict[str, Answer]) -> Answer:
    """One answer to a split question, with the table of the last query that ran."""
    last = next((a for a in reversed(answers.values()) if a.df is not None), Answer())
    return replace(
        last,
        text="\n\n".join(answer.text for answer in answers.values() if answer.text),
        outputs={route: a.text if a.df is None else a.df for route, a in answers.items()},
        chart=next((a.chart for a in answers.values() if a.chart is not None), None),
        warnings=[warning for answer in answers.values() for warning in answer.warnings],
        decision=None,
    )
