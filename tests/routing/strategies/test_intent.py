import json

import pytest

from oxy_nb.config.models import LOCAL_MODEL

REVENUE = "queries/revenue_by_month.sql"
INTENTS = {"money": ["billing.agent.yml"], "sky": ["weather"], "default": ["general.agent.yml"]}


def choice(name, confidence=0.9):
    return json.dumps({"choice": name, "confidence": confidence})


def sent(model):
    return [message["content"] for message in model.requests[-1]["messages"]]


@pytest.mark.parametrize(
    "reply, route",
    [
        (choice("weather.agent.yml"), "weather.agent.yml"),
        (f"Sure!\n```json\n{choice('Weather', '85%')}\n```", "weather.agent.yml"),
        ("weather.agent.yml (0.8)", "weather.agent.yml"),
        (choice("weather.agent.yml", 0.2), "general.agent.yml"),
        (choice("none"), "general.agent.yml"),
        (choice("../secret.sql"), "general.agent.yml"),
        (choice(["weather"], {}), "general.agent.yml"),
        ("Not weather.agent.yml, I think.", "general.agent.yml"),
    ],
)
def test_the_models_choice_decides_if_it_is_offered_and_confident(routed, model, reply, route):
    model.says(reply)
    assert routed(strategies=None).route("who wrote Hamlet").route == route


def test_a_confirmed_near_miss_runs_but_is_not_verified(routed, model):
    model.says(choice(REVENUE))
    answer = routed(strategies=None).ask("revenue takings by month")
    assert (answer.decision.strategy, answer.verified, len(answer.df)) == ("intent", False, 2)
    assert "takings" in sent(model)[0]
    assert "takings" in answer.warnings[0]


def test_a_query_about_something_else_is_not_offered(routed, model):
    project = routed(strategies=None, routes=["queries/*.sql"])
    assert (project.route("How many suppliers are there?").strategy, model.requests) == (
        "fallback",
        [],
    )


def test_a_query_that_lacks_a_value_is_not_offered(routed, model):
    model.says(choice("queries/top_products.sql"))
    assert routed(strategies=None).route("top 5 products").strategy == "fallback"
    assert "top_products" not in sent(model)[0]


def test_the_fallback_costs_three_calls_at_most(routed, model):
    model.says(choice("none")).queries("select 1 as one").says("Done.")
    assert routed(strategies=None, synthesize_results=True).ask("Hamlet?").usage.model_calls == 3


def test_no_model_is_asked_when_only_the_fallback_is_left(routed, model):
    project = routed(strategies=None, routes=["general.agent.yml", "queries/top_products.sql"])
    assert (project.route("who wrote Hamlet").strategy, model.requests) == ("fallback", [])


def test_a_failing_model_does_not_fail_the_question(routed):
    decision = routed(strategies=None).route("who wrote Hamlet")
    assert decision.strategy == "fallback"
    assert "could not ask its model" in decision.warnings[0]


def test_the_model_sees_its_instructions_and_only_the_opening_of_a_question(routed, model):
    model.says(choice("none"))
    project = routed(strategies=["intent"], system_instructions="Prefer billing.")
    question = "word " * 300 + "ending"
    project.route(question)
    assert sent(model) == [project.prompt("main", question), "word " * 200]
    assert sent(model)[0].startswith("Prefer billing.")


@pytest.mark.parametrize(
    "reply, route",
    [("sky", "weather.agent.yml"), ("money", "billing.agent.yml"), ("none", "general.agent.yml")],
)
def test_intents_map_to_routes_and_default_takes_the_rest(routed, model, reply, route):
    model.says(choice(reply))
    project = routed(strategies=["intent"], intents=INTENTS, route_fallback=None)
    decision = project.route("hello")
    assert (decision.route, decision.strategy) == (route, "intent")
    assert "- money: Answers questions about invoices" in sent(model)[0]


def test_intent_model_takes_the_place_of_model(routed, model):
    model.says(choice("billing"))
    project = routed(strategies=["intent"], model="unknown", intent_model="scripted")
    assert project.route("hello").route == "billing.agent.yml"


def test_the_default_local_model_is_not_asked_to_confirm(routed):
    project = routed(strategies=None, routes=["queries/*.sql"], model=f"local:{LOCAL_MODEL}")
    decision = project.route("revenue by month in Spain")
    assert decision.strategy == "fallback"
    assert "nothing for a model to choose" in decision.attempts[-2].reason


def test_deciding_downloads_no_chat_model(routed):
    decision = routed(strategies=None, model="local:nobody/absent").route("who wrote Hamlet")
    assert (decision.strategy, decision.warnings) == ("fallback", [])
    assert "not downloaded" in decision.attempts[-2].reason
