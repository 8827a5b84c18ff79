from concurrent.futures import ThreadPoolExecutor

import pytest

from oxy_nb import Project
from oxy_nb.errors import ProjectError
from oxy_nb.routing import teaching

REVENUE = "queries/revenue_by_month.sql"
EDITED = """\
# Ours.
examples:
# Agreed with finance.
- question: takings   # as the shop floor says
  route: queries/revenue_by_month.sql
# About the sky.
- {question: brolly, route: weather.agent.yml}
version: 1  # last
"""


def taught(project):
    return {e.question: e.route for e in teaching.read(project.files, "main.agent.yml").examples}


def test_a_taught_question_routes_as_taught_until_it_is_undone(routed, root):
    project = routed()
    router = (root / "main.agent.yml").read_bytes()
    project.teach("the Smith report", REVENUE)
    for asked in project, Project(root):
        assert asked.ask("The Smith  report?").verified
    assert project.route("the Smith report in Spain").route != REVENUE
    project.unteach("The Smith report?")
    assert project.route("the Smith report").strategy == "fallback"
    assert (root / "main.agent.yml").read_bytes() == router


def test_teaching_beats_a_verified_query_and_an_earlier_lesson(routed):
    project = routed()
    for route in "weather.agent.yml", "general.agent.yml":
        project.teach("revenue by month", route)
        assert project.route("revenue by month").route == route
    assert taught(project) == {"revenue by month": "general.agent.yml"}


def test_teaching_carries_over_to_similar_questions(routed):
    project = routed()
    project.teach("when does the football season start", "weather.agent.yml")
    assert project.route("what day does football season begin").route == "weather.agent.yml"


def test_a_taught_question_keeps_its_values(routed):
    project = routed()
    project.teach("what sells in France", "queries/top_products.sql")
    assert project.ask("what sells in France").df["product"].tolist() == ["mug"]


def test_a_persons_comments_and_layout_survive(routed, root):
    project = routed({"main.examples.yml": EDITED})
    project.teach("hello", "billing.agent.yml")
    project.unteach("hello")
    assert (root / "main.examples.yml").read_text() == EDITED
    project.unteach("takings")
    lines = EDITED.splitlines(keepends=True)
    assert (root / "main.examples.yml").read_text() == "".join(lines[:3] + lines[5:])


@pytest.mark.parametrize(
    "text",
    [
        "",
        "# only a comment",
        "version: 1\nexamples:\n",
        "examples: []  # none yet\nversion: 1\n",
        "examples: [{question: a, route: billing.agent.yml}]",
        "examples:\n  - route: billing.agent.yml\n    question: |\n      a\n",
        "\ufeffexamples:\r\n    -   question: a\r\n        route: .\\billing.agent.yml\r\n",
    ],
)
def test_any_layout_can_be_added_to(routed, text):
    project = routed({"main.examples.yml": text.encode()})
    before = taught(project)
    project.teach("hello", "weather.agent.yml")
    assert taught(project) == before | {"hello": "weather.agent.yml"}


@pytest.mark.parametrize(
    "question", ["no", "007", 'a: "b" #c\n- d', "{{ 7 * 7 }}", "収益 😀\x85\x07"]
)
def test_any_question_is_stored_as_text(routed, question):
    project = routed()
    project.teach(question, "billing.agent.yml")
    assert taught(project) == {question: "billing.agent.yml"}
    project.unteach(question)
    assert taught(project) == {}


@pytest.mark.parametrize("text", ["examples: [oops", "version: 99"])
def test_a_file_that_cannot_be_read_is_reported_and_left_alone(routed, root, text):
    project = routed({"main.examples.yml": text})
    decision = project.route("revenue by month")
    assert decision.route == REVENUE
    assert "main.examples.yml" in decision.warnings[0]
    with pytest.raises(ProjectError):
        project.teach("hello", "billing.agent.yml")
    assert (root / "main.examples.yml").read_text() == text


def test_only_a_route_can_be_taught_and_only_a_lesson_undone(routed):
    project = routed()
    with pytest.raises(ProjectError, match=r"Did you mean `billing\.agent\.yml`"):
        project.teach("hello", "biling.agent.yml")
    with pytest.raises(ProjectError, match="never taught"):
        project.unteach("hello")


def test_lessons_given_at_once_are_all_kept(routed, root):
    project = routed()
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: Project(root).teach(f"q{n}", "billing.agent.yml"), range(12)))
    assert len(taught(project)) == 12
