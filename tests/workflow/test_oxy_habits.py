"""What the files of long-lived Oxy projects hold."""

import pytest

from oxy_nb import OxyError
from oxy_nb.commands.doctor import examine
from oxy_nb.config.tests import Case

SOLD = """
variables: {kind: "%s"}
tasks:
  - name: t
    type: execute_sql
    database: db
    sql_query: select sum(sold) as n from sales where kind = '{{ kind }}'
"""
FROM_FILE = "tasks: [{name: t, type: execute_sql, database: db, sql_file: q.sql}]"
KINDS = "dimensions: [{name: kind, targets: [db.main.sales.kind], enum: [road], default: road}]"


@pytest.mark.parametrize("schema", ["{{ dimensions.kind }}", "{{models.sales.kind}}"])
def test_a_reference_to_a_schema_is_no_default(flow, schema):
    with pytest.raises(OxyError, match="`kind` has no value"):
        flow(SOLD % schema)
    assert flow(kind="gravel").df.n[0] == 7


@pytest.mark.parametrize("schema", ["{{ dimensions.kind }}", "{{ dimensions['kind'] }}"])
def test_a_variable_takes_its_schema_from_semantics_yml(flow, schema):
    assert flow(SOLD % schema, {"semantics.yml": KINDS}).variables == {"kind": "road"}
    assert flow.project.files.workflow("w.workflow.yml").variables["kind"].json_schema() == {
        "enum": ["road"],
        "default": "road",
    }
    with pytest.raises(OxyError, match="must be one of road"):
        flow(kind="gravel")


@pytest.mark.parametrize("agent", ["b", "c"])
def test_a_stale_variable_for_an_agent_is_dropped(flow, model, agent):
    passed = "agent_ref: b.agent.yml, variables: {tone: kind, old: x}"
    if agent == "c":
        model.calls("b", prompt="Go").says("Inner.")
    model.says("Done.")
    task = passed if agent == "b" else "agent_ref: c.agent.yml"
    answer = flow(
        f"tasks: [{{name: a, type: agent, prompt: Go, {task}}}]",
        {
            "b.agent.yml": "variables: {tone: plain}\nprompt: Be {{ tone }}.",
            "c.agent.yml": f"prompt: Help.\ntools: [{{name: b, type: agent, {passed}}}]",
        },
    )
    assert "Be kind." in [request["messages"][0]["content"] for request in model.requests]
    assert any("has no variable `old`" in warning for warning in answer.warnings)


def test_a_task_runs_a_file_whose_header_is_not_yaml(flow):
    answer = flow(FROM_FILE, {"q.sql": "/*\noxy:\n  embed: Q: how many?\n*/\nselect 3 as n"})
    assert answer.df.n[0] == 3
    assert "header is ignored" in answer.warnings[0]
    with pytest.raises(OxyError, match="not valid YAML"):
        flow(others={"q.sql": "/*\noxy:\n  embed: Q: a\n  variables: {a: 1}\n*/\nselect 3"})


def test_a_date_in_a_result_is_also_its_text(flow):
    answer = flow("""
    tasks:
      - {name: t, type: execute_sql, database: db, sql_query: select day from sales order by 1}
      - {name: u, type: execute_sql, database: db, sql_query: "select {{ t.day[0] }} + 1 as day"}
      - name: f
        type: formatter
        template: >-
          {{ u.day[0][:7] }} {{ u.day[0] == '2024-03-02' }} {{ '2024-03-01' < u.day[0] }}
          {{ u.day[0] in t.day }} {{ t.day | max }}
    """)
    assert answer.text == "2024-03 true true true 2024-03-03"


def test_doctor_takes_the_braces_of_an_array_for_sql(flow):
    flow(FROM_FILE, {"q.sql": "/*\noxy: {database: db}\n*/\nselect '{{1,2},{3,4}}' as a"})
    assert examine(flow.project, lambda event: None) == []


def test_doctor_reports_the_unset_key_of_an_embedding_server(flow, model):
    tool = f"{{type: retrieval, src: data, key_var: UNSET_EMBED_KEY, api_url: '{model.url}'}}"
    flow("tasks: []", {"b.agent.yml": f"prompt: Help.\ntools: [{tool}]"})
    [finding] = examine(flow.project, lambda event: None)
    assert finding.level == "error" and "UNSET_EMBED_KEY" in finding.problem


def test_an_expected_answer_may_be_true():
    assert Case.from_text("{prompt: Any, expected: true}", "a.test.yml").expected == "true"
