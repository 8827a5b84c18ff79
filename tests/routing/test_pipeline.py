import pandas as pd
import pytest

REVENUE = "queries/revenue_by_month.sql"
KEYWORDS = [
    "queries/*.sql",
    {"src": "billing.agent.yml", "keywords": ["invoice", "revenue"]},
    {"src": "weather.agent.yml", "keywords": ["rain"]},
]


def test_strategies_decide_in_the_order_that_is_listed(routed):
    project = routed(routes=KEYWORDS, strategies=["keywords", "semantic"])
    decision = project.route("revenue by month")
    assert [c.route for c in decision.candidates[:2]] == ["billing.agent.yml", REVENUE]
    project = routed(routes=KEYWORDS, strategies=["semantic", "keywords"])
    assert project.route("revenue by month").route == REVENUE


def test_by_default_a_keyword_does_not_take_a_verified_question(routed):
    project = routed(routes=KEYWORDS, strategies=None)
    assert project.route("revenue by month").route == REVENUE
    assert project.route("revenue by month in Spain").strategy == "keywords"


@pytest.mark.parametrize("rule", [{"keywords": ["revenue"]}, {"paths": ["revenue"]}, {}])
def test_the_guard_holds_whichever_strategy_chose(routed, rule):
    strategies = list(rule) or ["round_robin"]
    project = routed(routes=[{"src": REVENUE, **rule}], strategies=strategies)
    decision = project.route("revenue by month")
    assert (decision.strategy, decision.verified) == (strategies[0], True)
    assert project.route("revenue by month in Spain").strategy == "fallback"


def test_a_query_that_passes_the_guard_need_not_be_the_nearest(routed, write):
    project = routed()
    write({"billing.agent.yml": "description: What is the revenue per month?\nprompt: Hello."})
    decision = project.route("What is the revenue per month?")
    assert (decision.route, decision.verified) == (REVENUE, True)
    assert decision.candidates[0].route == REVENUE


def test_twin_agents_are_not_chosen_between(routed):
    twin = "description: Answers questions about invoices.\nprompt: Hello."
    project = routed({"a/x.agent.yml": twin, "b/x.agent.yml": twin}, routes=["*/x.agent.yml"])
    assert project.route("Answers questions about invoices.").strategy == "fallback"


def test_a_frame_goes_to_an_agent(routed, model):
    model.queries("select count(*) from mine").says("One.")
    answer = routed().ask("revenue by month", data={"mine": pd.DataFrame({"x": [1]})})
    assert (answer.decision.route, answer.verified) == ("general.agent.yml", False)


def test_a_standing_condition_keeps_later_questions_from_fixed_queries(routed, model):
    project = routed()
    model.says("Noted.")
    project.ask("EU only from now on", session="s")
    assert project.route("revenue by month", session="s").route == "general.agent.yml"
    assert project.route("revenue by month", session="other").route == REVENUE


def test_a_follow_up_goes_to_the_agent_that_just_answered(routed, model):
    project = routed()
    model.says("Paid.")
    project.ask("was my invoice paid", session="s")
    assert project.route("and in 2023?", session="s").route == "billing.agent.yml"
    assert project.route("will it rain tomorrow", session="s").route == "weather.agent.yml"
    project.ask("revenue by month", session="s")
    assert project.route("and by week?", session="s").route == "general.agent.yml"


def test_a_sticky_session_keeps_its_agent_but_still_runs_verified_queries(routed, model):
    project = routed(routes=KEYWORDS, sticky_session=True)
    project.route("my invoice", session="s")
    assert project.route("rain", session="s").strategy == "keywords"
    model.says("Paid.")
    project.ask("my invoice", session="s")
    assert project.ask("revenue by month", session="s").verified
    decision = project.route("rain", session="s")
    assert (decision.route, decision.strategy) == ("billing.agent.yml", "sticky")
    assert project.route("rain", session="other").route == "weather.agent.yml"
    model.says("Wet.")
    assert project.ask("rain", session="s", new=True).decision.route == "weather.agent.yml"


def test_a_nested_router_is_sticky_too(routed, model):
    inner = """
        routes: [billing.agent.yml, weather.agent.yml]
        strategies: [round_robin]
        sticky_session: true
        """
    project = routed({"general.agent.yml": inner}, routes=[])
    for question in "one", "two":
        model.says("Yes.")
        project.ask(question, session="s")
    assert project.ledger()["route"].tolist()[1::2] == ["billing.agent.yml"] * 2
