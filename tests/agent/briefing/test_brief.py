import duckdb
import pandas as pd
import pytest

import oxy_nb

QUERY = """
    /*
    oxy:
      embed: ["top {{ n }} customers by revenue"]
      variables: {n: {type: integer, default: 3}}
    */
    select customer_id, sum(total) from orders where status = 'paid' group by 1 limit {{ n }}
"""


def test_the_authors_text_comes_first_and_then_the_schema_and_its_keys(store):
    prompt = store(instructions="Be brief.").prompt()
    assert prompt.startswith("Be brief.\n\n")
    assert prompt.count("CREATE TABLE") == 4
    assert "orders.customer_id = customers.customer_id" in prompt
    assert "order_items.product_id = products.id" in prompt


def test_an_agent_without_a_sql_tool_gets_nothing_added(store):
    assert store("", instructions="Be brief.").prompt(None, "spain") == "Be brief."


@pytest.mark.parametrize(
    "template", ["{{ databases.store.tables }}", "{{ databases.store.datasets.main.ddl }}"]
)
def test_what_the_template_printed_is_not_repeated(store, template):
    assert store(instructions=template).prompt().count("CREATE TABLE") == 4


def test_a_semantic_model_is_found_and_a_broken_one_is_reported(store):
    files = {
        "docs/orders.schema.yml": """
            table: "'orders.csv'"
            database: store
            dimensions: [{name: total, description: Euros before tax}]
            measures: [{name: revenue, sql: sum(total)}]
        """,
        "docs/bad.sem.yml": "database: store",
    }
    prompt = store(files=files).render_prompt()
    assert "orders.total: Euros before tax" in prompt.text
    assert "revenue = sum(total)" in prompt.text
    assert "docs/bad.sem.yml" in prompt.warnings[0]


def test_a_mentioned_value_is_given_as_stored_after_all_that_is_stable(store):
    project = store()
    prompt = project.prompt(None, "How many moka pots did Ana buy?")
    assert "products.product_name = 'Moka Pot'" in prompt
    assert "customers.name = 'Ana Ruiz'" in prompt
    assert "Bo Lind" not in prompt
    assert prompt.startswith(project.prompt())


def test_changed_data_and_changed_frames_are_seen(store, write, model):
    project = store()
    assert "'Norway'" not in project.prompt(None, "norway")
    write({"data/customers.csv": "customer_id,name,country\n1,Al,Norway\n"})
    assert "'Norway'" in project.prompt(None, "norway")
    frame = pd.DataFrame({"city": ["Oslo"]})
    for city in "Oslo", "Bergen":
        frame.loc[0, "city"] = city
        model.says("Hm.")
        project.ask(f"Is {city.lower()} there?", data={"places": frame})
        assert f"places.city = '{city}'" in model.requests[-1]["messages"][0]["content"]


def test_a_near_verified_query_is_shown_with_its_values_in_place(store):
    project = store(files={"queries/top.sql": QUERY})
    assert "group by 1 limit 3" in project.prompt(None, "top customers by revenue in March")
    assert "group by 1" not in project.prompt(None, "How many products are there?")


def test_a_model_that_only_copies_a_verified_query_is_flagged(store, model):
    model.queries(QUERY.partition("*/")[2].replace("{{ n }}", "3")).says("Done.")
    answer = store(files={"queries/top.sql": QUERY}).ask("top customers by revenue in March")
    assert "copied the verified query" in answer.warnings[0]


def test_a_verified_query_that_measures_something_else_is_not_shown(store):
    project = store(files={"queries/top.sql": QUERY})
    assert "group by 1" not in project.prompt(None, "top customers by revenue and quantity")


@pytest.mark.parametrize(
    ("question", "draft"),
    [
        (
            "How many orders are there for each status?",
            "status, COUNT(*) FROM orders GROUP BY status",
        ),
        (
            "Which products have a price under 5?",
            "product_name, price FROM products WHERE price < 5",
        ),
        ("Which customers are not in Spain?", "name FROM customers"),
        (
            "What share of the orders is refunded?",
            "COUNT(CASE WHEN status = 'refunded' THEN 1 END) / COUNT(*) FROM orders",
        ),
        (
            "Average quantity per country",
            "customers.country, AVG(order_items.quantity) FROM customers "
            "JOIN orders ON orders.customer_id = customers.customer_id "
            "JOIN order_items ON order_items.order_id = orders.order_id GROUP BY customers.country",
        ),
    ],
)
def test_the_prompt_ends_with_a_draft_of_the_query(store, question, draft):
    assert store().prompt(None, question).endswith(f"\nSELECT {draft}")


def test_today_is_given_only_where_it_matters(store):
    project = store(defaults="today: 2024-05-06")
    assert "2024-05-06" in project.prompt(None, "Orders in the last 3 months")
    assert "2024-05-06" not in project.prompt(None, "All orders")


@pytest.fixture
def from_sql(write, root, model):
    def from_sql(script):
        with duckdb.connect(root / "db.duckdb") as connection:
            connection.execute(script)
        config = (
            f"models: [{model.config}]\ndatabases: [{{name: d, type: duckdb, path: db.duckdb}}]"
        )
        agent = "prompt: Hi.\ntools: [{type: execute_sql}]"
        return oxy_nb.Project(write({"config.yml": config, "a.agent.yml": agent}))

    return from_sql


def test_keys_are_declared_or_inferred_and_checked_against_the_data(from_sql):
    prompt = from_sql("""
        create table person (pk int primary key);
        create table pet (owner int references person (pk));
        create table nation as select range as n_nationkey, 'x' as n_note from range(3);
        create table supplier as select 1 as s_suppkey, 2 as s_nationkey;
        create table team as select range as id from range(3);
        create table game as select 1 as id, 2 as home_team_id, 77 as team_id;
        create table port as select unnest(['AMS', 'BER', 'CDG']) as iata;
        create table trip as select unnest(['AMS', 'BER', 'CDG', 'AMS']) as origin;
    """).prompt()
    assert {line for line in prompt.splitlines() if " = " in line} == {
        "pet.owner = person.pk",
        "supplier.s_nationkey = nation.n_nationkey",
        "game.home_team_id = team.id",
        "trip.origin = port.iata",
    }


def test_a_large_schema_keeps_to_the_budget_and_the_rest_can_be_looked_up(from_sql, model, told):
    filler = "".join(f"create table log_{n} (id int, level text, stamp date);" for n in range(200))
    wide = ", ".join(f"sensor_{n} double" for n in range(900))
    project = from_sql(f"""{filler}
        create table physician (id int, surname text); create table ward (id int, floor int);
        create table rota (physician_id int, ward_id int); create table zebra (stripes int);
        create table readings ({wide}, humidity double);
    """)
    prompt = project.prompt(None, "Which doctors work on each ward, and at what humidity?")
    assert len(prompt) < project.files.defaults.schema_budget + 1000
    for part in "TABLE physician", "TABLE rota", "TABLE ward", "humidity DOUBLE", "of 205 tables":
        assert part in prompt
    model.calls("look_up_tables", about="stripes").says("Found.")
    project.ask("Anything in the logs?")
    assert "CREATE TABLE zebra (stripes INTEGER)" in told()
