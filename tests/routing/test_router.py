import json

import pytest

from oxy_nb import NoRoute, OxyError
from oxy_nb.errors import ProjectError, Unsupported
from oxy_nb.events import Decided, TableReady, TextStreamed

REVENUE, TOP = "queries/revenue_by_month.sql", "queries/top_products.sql"
WORKFLOW = """
    description: "stock report for {{ kind }}"
    variables: {kind: {type: string, enum: [tea, mug]}}
    tasks:
      - name: stock
        type: execute_sql
        database: shop
        sql_query: select amount from orders where product = {{ kind }}
    """
TOPIC = "name: churn\ndescription: Customer churn and retention metrics.\nviews: [customers]\n"


def test_a_verified_question_runs_its_query_with_no_model(routed, model):
    answer = routed(strategies=None).ask("What is the monthly revenue?")
    assert answer.df["revenue"].tolist() == [30, 40]
    assert (answer.verified, answer.usage.model_calls, model.requests) == (True, 0, [])
    assert (answer.decision.route, answer.decision.strategy) == (REVENUE, "semantic")


def test_variables_come_from_the_question_and_defaults_are_shown(routed):
    project = routed()
    answer = project.ask("top 1 products in spain")
    assert answer.df["product"].tolist() == ["pot"]
    assert answer.decision.variables == {"n": 1, "country": "Spain"}
    assert project.route("top products in france").variables == {"n": 10, "country": "France"}


def test_a_near_miss_goes_to_the_fallback_with_the_query_as_a_hint(routed, model):
    model.queries("select 1 as one").says("Done.")
    answer = routed().ask("revenue by month in Spain")
    assert (answer.decision.route, answer.decision.strategy) == ("general.agent.yml", "fallback")
    assert not answer.verified
    assert answer.decision.candidates[0].unmatched == ["Spain"]
    assert "sum(amount) as revenue" in json.dumps(model.requests[0])
    assert answer.usage.model_calls == 2


def test_the_decision_says_why_each_earlier_strategy_did_not_decide(routed):
    attempts = routed().route("revenue by month in Spain").attempts
    assert [(a.strategy, a.decided) for a in attempts] == [
        ("paths", False),
        ("keywords", False),
        ("semantic", False),
        ("fallback", True),
    ]
    assert "Spain" in attempts[2].reason


def test_with_no_fallback_the_router_abstains_and_offers_candidates(routed):
    project = routed(route_fallback=None)
    with pytest.raises(NoRoute) as raised:
        project.ask("who wrote Hamlet")
    decision = raised.value.decision
    assert (decision.route, decision.strategy, len(decision.candidates)) == (None, None, 4)
    assert 0 < decision.confidence < 0.5
    scores = [candidate.score for candidate in decision.candidates]
    assert scores == sorted(scores, reverse=True)


def test_the_fallback_first_is_the_first_agent(routed):
    assert routed(route_fallback="first").route("who wrote Hamlet").route == "billing.agent.yml"


def test_a_workflow_is_a_route_and_may_be_the_fallback(routed):
    files = {"stock.workflow.yml": WORKFLOW}
    answer = routed(files, routes=["*.workflow.yml"]).ask("stock report for mug")
    assert answer.verified
    assert answer.outputs["stock"]["amount"].tolist() == [20]
    project = routed(files, routes=[], route_fallback="stock.workflow.yml")
    assert not project.ask("how is tea doing").verified
    assert project.route("how are things").route is None


def test_a_failing_route_does_not_start_the_fallback(routed, model):
    project = routed({REVENUE: "/*\noxy: {embed: revenue by month}\n*/ select nothing from orders"})
    with pytest.raises(OxyError) as raised:
        project.ask("revenue by month")
    assert raised.value.partial.decision.route == REVENUE
    assert model.requests == []


def test_synthesis_follows_the_table_and_uses_the_routers_instructions(routed, model):
    model.says("Revenue rose to 40.")
    project, events = routed(synthesize_results=None, system_instructions="Be {{ brief }}."), []
    answer = project.ask("revenue by month", on_event=events.append)
    assert (answer.text, answer.verified, answer.usage.model_calls) == (
        "Revenue rose to 40.",
        True,
        1,
    )
    kinds = [type(event) for event in events]
    assert kinds.index(Decided) < kinds.index(TableReady) < kinds.index(TextStreamed)
    assert model.requests[0]["messages"][0]["content"] == "Be {{ brief }}."


def test_the_table_survives_a_failing_synthesis(routed):
    answer = routed(synthesize_results=True).ask("revenue by month")
    assert len(answer.df) == 2
    assert answer.warnings


def test_an_agents_prose_is_not_summarised_again(routed, model):
    model.queries("select 1 as one").says("Paid.")
    answer = routed(synthesize_results=True).ask("was my invoice paid")
    assert (answer.decision.route, answer.text) == ("billing.agent.yml", "Paid.")
    assert answer.usage.model_calls == 2


def test_a_chosen_route_is_verified_and_says_what_it_ignores(routed):
    answer = routed().ask("best 1 in Spain for cats", route=TOP)
    assert (answer.verified, answer.decision.strategy) == (True, "manual")
    assert answer.variables["country"] == "Spain"
    assert any("cats" in warning for warning in answer.warnings)


@pytest.mark.parametrize("question", ["top 5 products", "top 5 products in Spain or France"])
def test_a_missing_or_ambiguous_value_is_never_guessed(routed, question):
    project = routed()
    assert project.route(question).strategy == "fallback"
    with pytest.raises(ProjectError, match="country"):
        project.ask(question, route=TOP)


def test_a_router_can_be_a_route(routed):
    inner = "type: routing\ndescription: monthly revenue\nroutes: [queries/*.sql]\n"
    files = {"inner.agent.yml": inner + "synthesize_results: false"}
    project = routed(files, routes=["*.agent.yml"])
    answer = project.ask("monthly revenue")
    assert (answer.decision.route, answer.verified, len(answer.df)) == ("inner.agent.yml", True, 2)
    assert project.ledger()["route"].tolist() == ["inner.agent.yml", REVENUE]


def test_routers_that_fall_back_to_each_other_are_an_error(routed):
    files = {"general.agent.yml": "routes: []\nroute_fallback: main.agent.yml"}
    with pytest.raises(ProjectError, match="without end"):
        routed(files).ask("who wrote Hamlet")


@pytest.mark.parametrize(
    "route, content",
    [
        ("churn.topic.yml", TOPIC),
        ("churn.aw.yml", "description: Customer churn and retention metrics.\nstart: {mode: x}"),
        ("omni::customer_churn", None),
    ],
)
def test_no_agent_stands_in_for_an_unsupported_route(routed, model, route, content):
    project = routed({route: content} if content else {}, routes=["queries/*.sql", route])
    with pytest.raises(Unsupported, match=route):
        project.ask("what is our customer churn")
    assert model.requests == []
    assert project.ask("revenue by month").verified


def test_an_agent_that_answers_near_an_unsupported_route_says_so(routed):
    project = routed({"churn.topic.yml": TOPIC}, routes=["churn.topic.yml"], threshold=1)
    decision = project.route("what is our customer churn")
    assert decision.strategy == "fallback"
    assert any("churn.topic.yml" in warning for warning in decision.warnings)


def test_a_router_with_anonymize_is_refused(routed):
    with pytest.raises(Unsupported, match="share_with_model"):
        routed(anonymize={"type": "flash_text"}).route("revenue by month")


def test_a_preview_asks_no_model_and_leaves_no_entry(routed, model):
    project = routed(strategies=None)
    decision = project.routers.preview("main.agent.yml", "who wrote Hamlet", project.new_run())
    assert (decision.strategy, model.requests, len(project.ledger())) == ("fallback", [], 0)


def test_routes_with_like_examples_are_confusable(routed):
    project = routed({"queries/twin.sql": "/*\noxy: {embed: revenue per month}\n*/ select 1"})
    pairs = project.routers.confusable("main.agent.yml", project.new_run())
    assert [pair[:2] for pair in pairs] == [(REVENUE, "queries/twin.sql")]


def test_a_workflow_that_includes_its_end_date_gets_the_periods_last_day(routed):
    workflow = """
        description: "orders from {{ start_date }} to {{ end_date }}"
        retrieval: {include: [orders]}
        variables: {start_date: {type: date}, end_date: {type: date}}
        tasks: [{name: all, type: execute_sql, database: shop, sql_file: between.sql}]
        """
    sql = "select 1 where day between {{ start_date }} and {{ end_date }}"
    project = routed({"o.workflow.yml": workflow, "between.sql": sql}, routes=["o.workflow.yml"])
    assert str(project.route("orders in March 2024").variables["end_date"]) == "2024-03-31"
