import json

import pytest

ROUTES = [
    {"src": "billing.agent.yml", "paths": ["data/**", "finance.*"]},
    {"src": "weather.agent.yml", "paths": ["data/sky/*.csv"]},
]
BOTH = "compare finance.costs with data/sky/rain.csv"


def parts(*pairs):
    return json.dumps({"parts": [{"route": r, "question": q} for r, q in pairs]})


@pytest.mark.parametrize(
    "question, route",
    [
        ("What is in data/2024/costs.csv?", "billing.agent.yml"),
        ("count the rows of `Finance.Invoices`.", "billing.agent.yml"),
        ("sum up orders.csv", "billing.agent.yml"),
        (r"open .\data\sky\rain.csv", "weather.agent.yml"),
        ("open 'data/sky/heavy rain.csv'", "weather.agent.yml"),
        ("tell me about finance. Is the data good?", "general.agent.yml"),
    ],
)
def test_the_most_specific_owner_of_a_named_file_or_table_decides(routed, model, question, route):
    assert routed(routes=ROUTES, strategies=["paths"]).route(question).route == route
    assert model.requests == []


def test_a_question_is_split_between_owners(routed, model):
    model.says(parts(("billing.agent.yml", "total costs"), ("weather", "total rain")))
    model.queries("select 1 as costs").says("Costs.").queries("select 2 as rain").says("Rain.")
    answer = routed(routes=ROUTES, strategies=["paths"]).ask(BOTH)
    assert [(part.route, part.question) for part in answer.decision.parts] == [
        ("billing.agent.yml", "total costs"),
        ("weather.agent.yml", "total rain"),
    ]
    assert (answer.text, list(answer.df)) == ("Costs.\n\nRain.", ["rain"])
    assert list(answer.outputs["billing.agent.yml"]) == ["costs"]
    assert "total rain" in model.requests[3]["messages"][-1]["content"]


def test_the_model_may_pick_the_main_owner(routed, model):
    model.says(parts(("weather.agent.yml", "reworded")))
    decision = routed(routes=ROUTES, strategies=["paths"]).route(BOTH)
    assert (decision.route, decision.parts) == ("weather.agent.yml", [])


@pytest.mark.parametrize("reply", ["no idea", parts(("billing", "a"), ("nobody", "b")), "[1]"])
def test_an_unusable_split_costs_one_call_and_drops_no_part(routed, model, reply):
    model.says(reply)
    decision = routed(routes=ROUTES, strategies=["paths", "intent"]).route(BOTH)
    assert (decision.strategy, len(model.requests)) == ("fallback", 1)
