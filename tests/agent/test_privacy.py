import json

import duckdb
import pytest

from oxy_nb.agent.privacy import without_values

VALUES = ["Spain", "Sweden", "Ana Ruiz", "Bo Lind", "refunded", "100.5", "Moka"]
AGENT = """
    context:
      - {name: model, type: semantic_model, src: customers.sem.yml}
      - {name: raw, type: file, src: [customers.sem.yml, data/orders.csv]}
    tools: [{type: execute_sql, database: store}, {type: visualize}]
"""
MODEL = "table: customers\ndatabase: store\ndimensions: [{name: country, sample: [Sweden]}]"
TEMPLATE = "{{ context.model }} {{ context.raw }} {{ databases.store.datasets }}"
FILES = {"customers.sem.yml": MODEL, ".databases/store/main/models/customers.sem.yml": MODEL}


def leaked(model):
    return [value for value in VALUES if value in json.dumps(model.requests)]


@pytest.mark.parametrize(
    "sql",
    [
        "select * from customers join orders using (customer_id)",
        "select name::int from customers",
        "select error(name) from customers",
        "select * from customers where country = 'spain'",
        "select * from customers where country = 'Spane'",
        "select nam from customers where country = 'spain'",
        "select c.name from customers c, orders o where country = 'spain'",
        "pivot customers on country using count(*)",
        "select Swede from (pivot customers on country using count(*))",
        "select min(name)::int, max(total)::date from customers, orders",
        "select * from range((select min(name) from customers)::int)",
        "summarize customers",
        "explain analyze select * from customers join orders using (customer_id)",
        "from \"read_csv\"('customers.csv', skip = 1, header = true)",
        "select nam from read_csv/**/('customers.csv', skip = 1, header = true)",
    ],
)
def test_schema_mode_sends_no_cell_value(store, model, sql):
    project = store(AGENT, "share_with_model: schema", FILES, TEMPLATE)
    model.queries(sql).calls("visualize", x="nope").says("See the table.").says("Yes.")
    project.ask("Who is in spain, like ana ruiz?", session="s")
    project.ask("Sure?", session="s")
    assert len(model.requests) == 4
    assert leaked(model) == []


def test_rows_mode_does_send_them(store, model):
    model.queries("select * from customers join orders using (customer_id)").says("Done.")
    store(AGENT, "", FILES, TEMPLATE).ask("Who?")
    assert len(leaked(model)) == 6


def test_turns_from_before_the_setting_are_withheld_too(store, model):
    project = store()
    model.queries("select name from customers where country = 'Sweden'").says("Bo Lind.")
    project.ask("Who is up north?", session="s")
    project.files.settings["share_with_model"] = "schema"
    model.requests.clear()
    model.says("Yes.")
    project.ask("Sure?", session="s")
    assert "from customers" in json.dumps(model.requests)
    assert leaked(model) == []


@pytest.mark.parametrize(
    ("sql", "kept"),
    [
        ("-- Bo's orders\nfrom t where a = 'Ana'", "from t where a = '…'"),
        ("select \"Bo's\" from t where a = 'Ana'", "select \"Bo's\" from t where a = '…'"),
        (
            "from t2 where a in (71, 7) or a between 8.5 and 9",
            "from t2 where a in (…, 7) or a between … and …",
        ),
        (
            "from t where a = $$Ana$$ order by 1 desc, 2 limit 3",
            "from t where a = '…' order by 1 desc, 2 limit 3",
        ),
        ("from t where a = 'Spain' and d > 'month'", "from t where a = 'spain' and d > 'month'"),
        ("from t where a = 'O\\'Brien'", ""),
        ("select Sweden from (pivot t on country)", ""),
    ],
)
def test_earlier_sql_keeps_only_the_values_that_the_person_said(sql, kept):
    assert without_values(sql, "7 in spain") == kept


def test_a_workflow_sends_no_cell_as_a_column_name_or_in_its_sql(store, model):
    flow = """
    tasks:
      - {name: wide, type: execute_sql, database: store, sql_query: pivot customers on country}
      - {name: top, type: execute_sql, database: store, sql_query: from customers limit 1}
      - name: last
        type: execute_sql
        database: store
        sql_query: |
          -- the customer's rows
          select sum((name = '{{ top.name[0] }}')::int) from customers
    """
    agent = "tools: [{name: flow, type: workflow, workflow_ref: f.workflow.yml}]"
    project = store(agent, "share_with_model: schema", {"f.workflow.yml": flow})
    model.calls("flow").says("See the table.").says("Yes.")
    assert "Ana Ruiz" in project.ask("Who?", session="s").df.columns[0]
    project.ask("Sure?", session="s")
    assert "select sum" in json.dumps(model.requests)
    assert leaked(model) == []


@pytest.mark.parametrize("sql", ["from t", "select country + 1 from t", "select sum(seen) from t"])
def test_the_labels_of_an_enum_are_cell_values(store, model, root, sql):
    with duckdb.connect(root / "s.duckdb") as connection:
        connection.execute("create type land as enum ('O''Hare (US)', 'Spain', 'Sweden')")
        connection.execute("create table t as select 'Spain'::land country, [country] seen")
    config = (
        f"defaults: {{share_with_model: schema}}\nmodels: [{model.config}]\n"
        "databases: [{name: store, type: duckdb, path: s.duckdb}]"
    )
    model.queries(sql).says("Done.")
    store(files={"config.yml": config}).ask("Where?")
    assert "seen ENUM[]" in json.dumps(model.requests)
    assert leaked(model) == []
