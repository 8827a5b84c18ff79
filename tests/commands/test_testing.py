import pandas as pd
import pytest

from oxy_nb import OxyError, Project
from oxy_nb.commands.testing.cases import holds
from oxy_nb.commands.testing.suite import run_tests

AGENT = "model: scripted\nprompt: Help.\ntools: [{type: execute_sql, database: db}]\n"
ROUTER = "routes: ['*.sql']\nstrategies: [semantic]\nsynthesize_results: false\n"


@pytest.fixture
def project(write, model):
    return Project(
        write(
            {
                "config.yml": "databases: [{name: db, type: duckdb, dataset: data}]\n"
                f"models: [{model.config}]",
                "data/sales.csv": "bike,sold\nAero,5\nDune,7\n",
                "a.agent.yml": AGENT,
                "q.sql": "/*\noxy: {database: db, embed: total sales}\n*/\n"
                "select sum(sold) from sales",
            }
        )
    )


@pytest.fixture
def results(project, write):
    def results(contents, paths=(), min_score=1):
        write(contents)
        found = run_tests(project, paths, None, min_score, lambda event: None)
        return [(result.passed, result.score) for result in found]

    return results


def test_routes_and_results_are_checked_with_no_judge(results, project, model):
    tests = """tests:
  - {prompt: total sales, expected_route: q.sql, expected_sql: select 12}
  - {prompt: total sales, expected_sql: select 13}
  - {prompt: Will it rain?, expected_route: none}
  - {prompt: Will it rain?, expected_route: q.sql}
"""
    assert results({"r.agent.yml": ROUTER + tests}) == [(True, 1), (False, 0)] * 2
    assert model.requests == []
    assert project.ledger().empty


def test_a_test_never_uses_a_recording(results, project, model):
    model.queries("select 12").says("12").queries("select 13").says("13")
    project.ask("Total?", "a")
    suite = "settings: {runs: 1}\ncases: [{prompt: 'Total?', expected_sql: select 12}]"
    assert results({"a.agent.test.yml": suite}) == [(False, 0)]
    assert project.ask("Total?", "a").df.iloc[0, 0] == 12


@pytest.mark.parametrize(("min_score", "passed"), [(1, False), (0.3, True)])
def test_every_run_of_a_case_is_judged(results, model, min_score, passed):
    for verdict in "Not FAIL.\nPASS", "FAIL", "Who knows":
        model.says("Dune").says(verdict)
    suite = "settings: {concurrency: 1}\ncases: [{prompt: 'Best?', expected: The Dune}]"
    assert results({"a.agent.test.yml": suite}, ["a"], min_score) == [(passed, 0.333)]
    assert "The Dune" in model.requests[1]["messages"][-1]["content"]


def test_consistency_compares_each_run_with_the_next(results, model):
    for reply in "One", "Uno", "Two", "A", "B", "B":
        model.says(reply)
    test = "tests: [{type: consistency, n: 3, concurrency: 1, task_description: Count}]"
    assert results({"a.agent.yml": AGENT + test}) == [(False, 0.333)]


def test_a_custom_test_fans_out_over_a_workflows_loop(results, model):
    model.says("A").says("A")
    workflow = """
        variables: {q: x}
        tasks:
          - name: each
            type: loop_sequential
            values: [a, b]
            tasks: [{name: line, type: formatter, template: "{{ q }}-{{ value }}"}]
        tests:
          - {type: custom, dataset: d.test.yml, workflow_variable_name: q, task_ref: each.line}
    """
    dataset = "- {query: hello, response: hi, relevant_contexts: []}"
    assert results({"w.workflow.yml": workflow, "d.test.yml": dataset}) == [(True, 1)]
    assert "hello-a" in str(model.requests) and "hello-b" in str(model.requests)


@pytest.mark.parametrize(("context", "passed"), [("docs/returns.md", True), ("x/y.txt", False)])
def test_context_recall_looks_at_what_was_retrieved(results, model, context, passed):
    model.calls("docs", query="returns").says("Thirty days.")
    agent = """
        model: scripted
        prompt: Help.
        tools: [{name: docs, type: retrieval, src: [docs/*]}]
        tests:
          - {type: custom, dataset: d.yml, is_context_id: true, metrics: [{type: context_recall}]}
    """
    dataset = f"- {{query: 'Returns?', response: x, relevant_contexts: [{context}]}}"
    files = {"a.agent.yml": agent, "d.yml": dataset, "docs/returns.md": "Return within 30 days."}
    assert results(files)[0][0] is passed


def test_a_broken_test_or_a_failed_run_fails(results):
    files = {"a.agent.test.yml": "cases: [{prompt: x}]"}
    files["b.agent.yml"] = AGENT + "tests: [{prompt: x, expected_sql: select 1}]"
    assert results(files) == [(False, 0), (False, 0)]


def test_a_project_with_no_tests_does_not_pass(results):
    with pytest.raises(OxyError, match="no tests"):
        results({})


@pytest.mark.parametrize(
    ("actual", "same"),
    [
        ({"y": [0.1 + 0.2, None], "extra": [1, 2], "x": ["b", "a"]}, True),
        ({"x": ["a", "b"], "y": [0.3, None]}, False),
        ({"x": ["a", "b"], "y": [None, 0.31]}, False),
        ({"x": ["a", "b"]}, False),
    ],
)
def test_results_match_whatever_their_order_and_names(actual, same):
    assert holds(pd.DataFrame(actual), pd.DataFrame({"k": ["a", "b"], "v": [None, 0.3]})) is same


def test_no_judge_sees_an_answer_when_only_the_schema_is_shared(results, project, model):
    project.files.settings["share_with_model"] = "schema"
    model.queries("select max(sold) from sales").says("See the table.")
    tests = "tests: [{prompt: Most sold?, expected: seven}]"
    assert [passed for passed, _ in results({"a.agent.yml": AGENT + tests})] == [False]
    assert len(model.requests) == 2
