import pytest


@pytest.mark.parametrize(
    "question, route",
    [
        ("I was charged twice and want my money back", "billing.agent.yml"),
        ("Which invoices are overdue?", "billing.agent.yml"),
        ("Will it be sunny in Lisbon tomorrow?", "weather.agent.yml"),
        ("Who wrote Hamlet?", "general.agent.yml"),
        ("???", "general.agent.yml"),
    ],
)
def test_a_description_is_enough_to_choose_an_agent_or_to_abstain(routed, question, route):
    assert routed().route(question).route == route


def test_a_project_of_one_route_does_not_accept_everything(routed):
    project = routed(routes=["billing.agent.yml"])
    assert project.route("Which invoices are overdue?").strategy == "semantic"
    assert project.route("Who wrote Hamlet?").strategy == "fallback"


def test_an_exclusion_counts_against_a_route(routed):
    agent = """
        description: Answers questions about invoices.
        retrieval: {exclude: [delete an invoice]}
        prompt: Hello.
        """
    project = routed({"billing.agent.yml": agent})
    assert project.route("questions about my invoices").route == "billing.agent.yml"
    assert project.route("please delete this invoice").strategy == "fallback"


def test_top_k_limits_the_candidates(routed):
    assert len(routed(top_k=2).route("Who wrote Hamlet?").candidates) == 2
