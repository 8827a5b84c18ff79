import shutil

import pytest

from oxy_nb import OxyError, Project
from oxy_nb.commands.bundled import bundled
from oxy_nb.events import TaskChanged

BIKES = """
variables: {kind: road}
tasks:
  - name: bikes
    type: execute_sql
    database: db
    sql_query: select * from sales where kind = '{{ kind }}' order by bike
"""


def formatter(template):
    return f'{BIKES}  - {{name: page, type: formatter, template: "{template}"}}'


@pytest.mark.parametrize(
    ("template", "text"),
    [
        ("{{ bikes.bike }}", '["Aero", "O\'Neil"]'),
        ("{{ bikes.sold[0] }} {{ bikes.day[1] }} {{ bikes | length }}", "5 2024-03-02 2"),
        ("{% for row in bikes %}{{ row.sold }};{% endfor %}", "5;2;"),
        ("{{ bikes[:1] }}", "| bike | kind | sold | day |\n| --- | --- | --- | --- |\n"
         "| Aero | road | 5 | 2024-03-01 |"),
    ],
)  # fmt: skip
def test_templates_read_a_table(flow, template, text):
    answer = flow(formatter(template))
    assert answer.text == answer.outputs["page"] == text
    assert answer.df is answer.outputs["bikes"]
    assert answer.verified and answer.variables == {"kind": "road"}


def test_an_unknown_column_prints_nothing_and_warns(flow):
    answer = flow(formatter("[{{ bikes.typo }}]"))
    assert answer.text == "[]"
    assert "`typo`" in answer.warnings[0]


def test_a_supplied_value_stays_a_value(flow):
    assert flow(BIKES, kind="x' or '1'='1").df.empty


@pytest.mark.parametrize("concurrency", [1, 4])
def test_a_loop_keeps_its_order_and_binds_its_items(flow, concurrency):
    answer = flow(
        BIKES
        + """
  - name: each
    type: loop_sequential
    values: "{{ bikes.bike }}"
    concurrency: N
    tasks:
      - name: one
        type: execute_sql
        database: db
        sql_query: select sold from sales where bike = '{{ each.value }}' and bike = {{ value }}
  - name: page
    type: formatter
    template: "{% for e in each %}{{ e.value }}={{ e.one.sold[0] }} {% endfor %}"
""".replace(": N", f": {concurrency}")
    )
    assert answer.text == "Aero=5 O'Neil=2 "


def test_a_value_that_passes_through_a_formatter_stays_a_value(flow):
    text = """
    variables: {bike: {type: string}}
    tasks:
      - {name: sql, type: formatter, template: "select sold from sales where bike = '{{ bike }}'"}
      - {name: rows, type: execute_sql, database: db, sql_query: "{{ sql }}"}
    """
    assert flow(text, bike="O'Neil").df.sold.tolist() == [2]
    assert flow(bike="x' or '1'='1").df.empty


def test_a_sql_file_sees_the_task_variables_and_its_own_defaults(flow):
    query = "/*\noxy: {variables: {n: {type: integer, default: 1}}}\n*/\n"
    query += "select bike from sales where kind = {{ k }} order by 1 limit {{ n }}"
    text = """
    variables: {kind: road}
    tasks:
      - {name: t, type: execute_sql, database: db, sql_file: q.sql, variables: {k: "{{ kind }}"}}
    """
    assert flow(text, {"q.sql": query}).df.bike.tolist() == ["Aero"]


def test_a_placeholder_that_was_escaped_for_oxys_second_pass_is_filled(flow):
    text = """
    tasks:
      - name: t
        type: execute_sql
        database: db
        variables: {k: gravel}
        sql_query: select bike from sales where kind = '{% raw %}{{ k }}{% endraw %}'
    """
    assert flow(text).df.bike.tolist() == ["Dune"]


@pytest.mark.parametrize(("kind", "note"), [("road", "many"), ("gravel", "one"), ("bmx", "none")])
def test_the_first_true_branch_runs(flow, kind, note):
    text = """
  - name: pick
    type: conditional
    conditions:
      - {if: "{{ bikes | length > 1 }}", tasks: [{name: n, type: formatter, template: many}]}
      - {if: bikes | length > 0, tasks: [{name: n, type: formatter, template: one}]}
    else: [{name: n, type: formatter, template: none}]
  - {name: page, type: formatter, template: "{{ pick.n }}"}
"""
    assert flow(BIKES + text, kind=kind).text == note


def test_a_child_workflow_gets_typed_values_and_only_those(flow):
    child = """
    variables: {names: {type: array}, n: {type: integer}, day: x, label: x}
    tasks:
      - name: page
        type: formatter
        template: "{{ names[1] }} {{ n + 1 }} {{ day }} {{ label }}{{ kind }}"
    """
    text = """
  - name: sub
    type: workflow
    src: c.procedure.yml
    variables: {names: bikes.bike, n: "{{ bikes.sold[0] }}", day: 2024-10-15, label: road bike}
  - {name: page, type: formatter, template: "{{ sub.page }}"}
"""
    assert flow(BIKES + text, {"c.procedure.yml": child}).text == "O'Neil 6 2024-10-15 road bike"


def test_a_workflow_that_calls_itself_is_an_error(flow):
    with pytest.raises(OxyError, match=r"w\.workflow\.yml -> w\.workflow\.yml"):
        flow("tasks: [{name: again, type: workflow, src: w.workflow.yml}]")


def test_a_failure_names_its_task_and_keeps_the_earlier_outputs(flow):
    text = """
  - name: each
    type: loop_sequential
    values: [sold, nothing]
    tasks:
      - {name: bad, type: execute_sql, database: db, sql_query: "select {{ value }} from sales"}
"""
    events = []
    with pytest.raises(OxyError, match=r"w\.workflow\.yml:12: Task `each\[1\]\.bad` failed") as e:
        flow(BIKES + text, on_event=events.append)
    outputs = e.value.partial.outputs
    assert len(outputs["bikes"]) == 2
    assert [item["value"] for item in outputs["each"]] == ["sold"]
    states = [(e.task, e.state) for e in events if isinstance(e, TaskChanged)]
    assert states[:2] == [("bikes", "running"), ("bikes", "done")]
    assert ("each[1].bad", "failed") in states


def test_an_unsupported_task_fails_only_when_it_is_reached(flow):
    with pytest.raises(OxyError, match="no task type `semantic_query`") as error:
        flow(BIKES + "  - {name: s, type: semantic_query, topic: t}")
    assert list(error.value.partial.outputs) == ["bikes"]


def test_a_malformed_task_is_found_before_anything_runs(flow):
    with pytest.raises(OxyError, match=r":7: `template` is missing") as error:
        flow(BIKES + "  - {name: page, type: formatter}")
    assert error.value.partial.steps == []


def test_an_agents_sql_is_pasted_where_a_statement_belongs(flow, model):
    model.queries("select bike from sales order by sold desc limit 1").says("Dune")
    text = """
    tasks:
      - {name: best, type: agent, agent_ref: a.agent.yml, prompt: Best bike?}
      - {name: again, type: execute_sql, database: db, sql_query: "select * from ({{ best }})"}
      - name: named
        type: execute_sql
        database: db
        sql_query: select sold from sales where bike = '{{ best }}'
    """
    outputs = flow(text).outputs
    assert outputs["best"] == "Dune"
    assert outputs["again"].bike.tolist() == ["Dune"]
    assert outputs["named"].sold.tolist() == [7]


def test_the_answer_that_most_others_agree_with_wins(flow, model):
    for reply in "Red", "Blue", "It is blue", "B", "B", "They agree.\nA":
        model.says(reply)
    text = """
    tasks:
      - {name: c, type: agent, agent_ref: p.agent.yml, prompt: Which colour?, consistency_run: 3}
      - {name: page, type: formatter, template: "{{ c.value }} {{ c.score }}"}
    """
    assert flow(text, {"p.agent.yml": "model: scripted\nprompt: Help."}).text == "Blue 0.5"
    again = flow()
    assert (again.text, again.usage.model_calls) == ("Blue 0.5", 0)


def test_no_result_reaches_a_model_when_only_the_schema_is_shared(flow, model):
    flow.project.files.settings["share_with_model"] = "schema"
    text = """
  - {name: page, type: formatter, template: "{{ bikes }}"}
  - {name: sub, type: workflow, src: c.workflow.yml, variables: {x: page}}
"""
    child = "variables: {x: a}\n"
    child += "tasks: [{name: t, type: agent, agent_ref: a.agent.yml, prompt: 'See {{ x }}'}]"
    with pytest.raises(OxyError, match="share_with_model"):
        flow(BIKES + text, {"c.workflow.yml": child})
    assert model.requests == []


def test_answers_agree_by_their_results_when_no_judge_may_see_them(flow, model):
    flow.project.files.settings["share_with_model"] = "schema"
    for aggregate in "min", "max", "max":
        model.queries(f"select {aggregate}(sold) as n from sales").says("See the table.")
    text = """
    tasks:
      - {name: c, type: agent, agent_ref: a.agent.yml, prompt: How many?, consistency_run: 3}
      - {name: page, type: formatter, template: "{{ c.score }}"}
    """
    answer = flow(text)
    assert (answer.df.n[0], answer.text, len(model.requests)) == (7, "0.5", 6)


def test_the_example_runs_as_a_route(tmp_path):
    root = shutil.copytree(bundled("examples/workflows"), tmp_path / "example")
    answer = Project(root).ask("station report for electric bikes")
    assert answer.verified and answer.usage.model_calls == 0
    assert answer.text.count("peaked on 2025-06-0") == 3
    assert (root / "out/electric.csv").read_text().startswith("station,rides,repairs\nUniversity,")
