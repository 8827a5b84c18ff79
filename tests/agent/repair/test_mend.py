from pathlib import Path

import pytest

from oxy_nb.agent.briefing.samples import SAMPLE_ROWS

PAIRS = [
    [line.rstrip(";") for line in block.strip().splitlines()]
    for block in Path(__file__).with_name("repairs.sql").read_text("utf-8").split("\n\n")[1:]
]


@pytest.fixture
def run(store, model):
    def run(sql, project=None):
        model.queries(sql).says("Done.")
        return (project or store()).ask(f"Question {len(model.requests)}")

    return run


def test_what_has_one_meaning_is_repaired_and_shown(store, run):
    project = store()
    answers = [run(written, project) for written, _ in PAIRS]
    assert [answer.sql for answer in answers] == [expected for _, expected in PAIRS]
    for answer in answers:
        assert answer.usage.model_calls == 2
        assert any(step.name == "repair" and "\n+" in step.diff for step in answer.steps)


def test_what_has_several_meanings_is_taught_and_not_run(store, run, told):
    project = store()
    for sql, lesson in {
        "select totl from orders": "SELECT orders.total FROM orders",
        "select count(customer_id)": "customer_id is a column of",
        "select * from ordrs": "SELECT * FROM orders",
        "select colour from products": "products.price",
        "select customer_id from products": "customer_id is a column of orders, customers",
        "select sum(total) from orders where price > 3": "order_items.product_id = products.id",
        "select product_name, max(price) from products": "ORDER BY price DESC LIMIT 1",
        "select status, customer_id, sum(total) from orders group by 1": "GROUP BY 1, customer_id",
        "select customer_id from customers c left join orders o on c.customer_id = o.customer_id": (
            "c.customer_id or o.customer_id"
        ),
    }.items():
        assert run(sql, project).df is None, sql
        assert lesson in told()


def test_a_column_that_may_be_of_a_table_referred_to_is_not_taken_from_another(store, run, told):
    project = store(files={"data/products.csv": "id,name\n7,Moka Pot\n8,Tea\n9,Paper\n"})
    sql = (
        "select i.name from customers c join orders o on o.customer_id = c.customer_id "
        "join order_items i on i.order_id = o.order_id"
    )
    assert run(sql, project).df is None
    assert "SELECT products.name FROM" in told()


def test_an_empty_result_is_explained(store, run, told):
    project = store()
    for sql, lesson in {
        "select * from customers where country = 'Swedn'": "country = 'Sweden'",
        "select count(*) from orders where status = 'open'": "'paid', 'refunded'",
        "select * from customers where name = 'Spain'": "That value is in customers.country",
        "select * from customers where name = 'Ana'": "name = 'Ana Ruiz'",
    }.items():
        assert run(sql, project).sql == sql
        assert lesson in told()


def test_a_spelling_is_found_past_the_first_rows_and_a_stored_one_is_left_alone(store, run):
    rows = "word\n" + "Oak\n" * SAMPLE_ROWS + "oak\nElm\nash\nASH\n"
    project = store(files={"data/trees.csv": rows})
    counts = [
        run(f"select count(*) as n from trees where word = '{word}'", project).df.n[0]
        for word in ("elm", "oak", "Ash")
    ]
    assert counts == [1, 1, 0]


def test_a_query_that_is_probably_wrong_runs_with_a_warning(store, run, told):
    project = store()
    for sql, doubt in {
        "select sum(total) from orders o join order_items i on o.order_id = i.order_id": "several",
        "select avg(total) from orders join order_items using (order_id)": "several",
        "select name, total from customers, orders": "no join condition",
        "select name, total from customers join orders on 1 = 1": "no join condition",
        "select name, total from customers c join orders o on c.customer_id = o.order_id": "things",
        "select 100.0 * count(*) / count(*) from orders where status = 'paid'": "by itself",
    }.items():
        answer = run(sql, project)
        assert answer.sql == sql
        assert doubt in answer.warnings[0], sql
        assert doubt in told()


def test_a_sound_query_is_neither_changed_nor_doubted(store, run):
    project = store()
    for sql in [
        "select country, sum(total) from orders join customers using (customer_id) group by 1",
        "select sum(quantity * price) from order_items i, products p where i.product_id = p.id",
        "select name, count(name) from customers join orders using (customer_id) group by 1",
        "select sum(total) from orders o join order_items i using (order_id) where product_id = 7",
        "select sum(total) from orders semi join order_items using (order_id)",
        "select count(distinct name) from customers join orders using (customer_id)",
        "select total / t.all from orders, (select sum(total) as all from orders) t",
        "select name, product_name from customers cross join products",
        "select a.total from orders a join orders b on a.total > b.total and b.order_id = 12",
        "select name from customers where country = 'Spain' and name like 'a%'",
        "from orders select list_transform([total], x -> x + 1)",
        "summarize orders",
    ]:
        answer = run(sql, project)
        assert (answer.sql, answer.warnings) == (sql, [])
