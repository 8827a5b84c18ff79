import pytest

ROUTES = [
    {
        "src": "billing.agent.yml",
        "role": "head-of-billing",
        "keywords": ["invoice", "credit note", "C++", "請求"],
        "patterns": [r"INV-\d+"],
    },
    {"src": "weather.agent.yml", "keywords": ["rain"]},
]


@pytest.mark.parametrize(
    "question, route, confidence",
    [
        ("Where is my INVOICE?", "billing.agent.yml", 1),
        ("a billing matter", "billing.agent.yml", 1),
        ("a credit\n note", "billing.agent.yml", 1),
        ("c++ costs", "billing.agent.yml", 1),
        ("この請求は何", "billing.agent.yml", 1),
        ("invoice INV-12 for rain", "billing.agent.yml", 2 / 3),
        ("invoice for rain", None, 0.5),
        ("state of the invoiced train", None, 0),
    ],
)
def test_the_share_of_whole_word_matches_decides(routed, question, route, confidence):
    decision = routed(routes=ROUTES, strategies=["keywords"], route_fallback=None).route(question)
    assert (decision.route, decision.confidence) == (route, pytest.approx(confidence))


def test_a_share_below_the_threshold_does_not_decide(routed):
    project = routed(routes=ROUTES, strategies=["keywords"], threshold=0.7)
    assert project.route("invoice INV-12 for rain").strategy == "fallback"
    assert project.route("invoice INV-12").matched == ["invoice", r"INV-\d+"]


def test_a_pattern_that_backtracks_without_end_is_skipped(routed, monkeypatch):
    monkeypatch.setattr("oxy_nb.routing.strategies.keywords.PATTERN_SECONDS", 0.05)
    routes = [{"src": "billing.agent.yml", "patterns": ["(a|aa)+$"]}]
    decision = routed(routes=routes, strategies=["keywords"]).route("a" * 80 + "!")
    assert "took too long" in decision.warnings[0]
