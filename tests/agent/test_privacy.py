import json

import pytest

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
