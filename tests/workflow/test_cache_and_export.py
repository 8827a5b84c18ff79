import json
import os
import time

import pytest

from oxy_nb import OxyError

TOTAL = """
variables: {kind: road}
tasks:
  - name: t
    type: execute_sql
    database: db
    sql_query: select sum(sold)::decimal(9, 2) n, min(day) d from sales where kind = {{ kind }}
"""
CACHED = TOTAL + "    cache: {enabled: true, path: cache/t.json}"
NEW_DATA = {"data/sales.csv": "bike,kind,sold,day\nAero,road,50,2024-03-01\n"}


def test_a_cached_task_is_skipped_and_shows_its_age(flow, root):
    first = flow(CACHED)
    os.utime(root / "cache/t.json", (time.time() - 7300,) * 2)
    second = flow(others=NEW_DATA)
    assert second.df.equals(first.df)
    assert "cached 2 hours ago" in second.warnings[0]
    assert flow(fresh=True).df.n[0] == 50
    assert flow().df.n[0] == 50


def test_a_cache_made_for_other_variables_is_not_used(flow):
    flow(CACHED)
    assert flow(kind="gravel").df.d.astype(str)[0] == "2024-03-03"


def test_a_version_1_cache_opens(flow):
    stored = {
        "oxy_nb_cache": 1,
        "inputs": {},
        "value": ["value", "kept"],
        "answer": {"text": ["value", "kept"]},
        "from_data": False,
    }
    text = "tasks: [{name: t, type: formatter, template: new, cache: {enabled: true, path: c}}]"
    assert flow(text, {"c": json.dumps(stored)}).outputs == {"t": "kept"}


def test_a_file_that_is_not_our_cache_is_left_alone(flow, root):
    answer = flow(CACHED, {"cache/t.json": '{"Table": "/gone"}'})
    assert answer.df.n[0] == 7
    assert (root / "cache/t.json").read_text() == '{"Table": "/gone"}'
    assert "left as it is" in answer.warnings[0]


def test_an_agents_cached_sql_can_be_edited_and_the_edit_is_kept(flow, model, root):
    model.queries("select 1 as n").says("Done.").queries("select 3 as n").says("Done.")
    text = """
    tasks:
      - {name: a, type: agent, agent_ref: a.agent.yml, prompt: Go, cache: {enabled: true, path: a.sql}}
      - {name: t, type: execute_sql, database: db, sql_query: "{{ a }}"}
    """  # noqa: E501
    assert flow(text).df.n[0] == 1
    assert flow(others={"a.sql": "select 2 as n"}).df.n[0] == 2
    assert flow(fresh=True).df.n[0] == 3
    assert (root / "a.sql").read_text() == "select 2 as n"


@pytest.mark.parametrize(
    ("form", "start"),
    [("csv", "n,d\n7"), ("json", '[\n {\n  "n": 7'), ("sql", "select sum(sold)")],
)
def test_a_query_is_exported(flow, root, form, start):
    flow(TOTAL + f"    export: {{path: 'out/{{{{ kind }}}}.{form}', format: {form}}}")
    assert (root / f"out/road.{form}").read_text().startswith(start)


def test_an_exported_csv_holds_no_formula(flow, root):
    flow("""
    tasks:
      - name: t
        type: execute_sql
        database: db
        sql_query: select '=1+1' as "@a", -5 as b, '-5' as c, ' +cmd' as d
        export: {path: t.csv, format: csv}
    """)
    assert (root / "t.csv").read_text() == "'@a,b,c,d\n'=1+1,-5,-5,' +cmd\n"


@pytest.mark.parametrize(
    ("path", "kind"),
    [
        ("../t.csv", "road"),
        (".env", "road"),
        ("config.yml", "road"),
        ("a.agent.yml", "road"),
        ("out/{{ kind }}.csv", "../data/sales"),
    ],
)
def test_an_export_stays_in_bounds(flow, root, path, kind):
    before = {p: p.read_bytes() for p in root.parent.rglob("*") if p.is_file()}
    with pytest.raises(OxyError, match="Task `t` failed"):
        flow(TOTAL + f"    export: {{path: '{path}', format: csv}}", kind=kind)
    assert {p: p.read_bytes() for p in before} == before
    assert not (root / "../t.csv").exists() and not (root / ".env").exists()


def cached_agent(prompt, extra=""):
    return f"""
    variables: {{kind: road}}
    tasks:
      - name: a
        type: agent
        agent_ref: a.agent.yml
        prompt: "{prompt}"
        cache: {{enabled: true, path: a.sql}}
        {extra}
      - {{name: t, type: execute_sql, database: db, sql_query: "{{{{ a }}}}"}}
    """


def test_cached_sql_is_not_used_for_the_question_of_other_variables(flow, model):
    model.queries("select 1 as n").says("One.").queries("select 2 as n").says("Two.")
    flow(cached_agent("Count {{ kind }}"))
    assert flow(kind="gravel").df.n[0] == 2
    assert flow(kind="gravel").steps[0].output.startswith("cached")


def test_cached_sql_outlasts_variables_that_its_question_ignores(flow, model):
    model.queries("select 1 as n").says("One.")
    flow(cached_agent("Count"))
    assert flow(kind="gravel").steps[0].output.startswith("cached")


def test_cached_sql_of_a_consistency_run_keeps_its_shape(flow, model):
    model.queries("select 1 as n").says("One.").queries("select 1 as n").says("One.")
    flow(cached_agent("Count", "consistency_run: 2").replace("{{ a }}", "{{ a.value }}"))
    assert flow().outputs["a"] == {"value": "select 1 as n", "score": 1}
