import threading
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import pandas as pd
import pytest

from oxy_nb import Project
from oxy_nb.errors import Cancelled, ProjectError, QueryError, UnsafeQuery, Unsupported
from oxy_nb.events import TableReady

ENDLESS = "select count(*) from range(1000000000000) where hash(range) = 1"


def test_a_query_is_a_step_and_an_event(shop):
    events = []
    answer = shop.sql("select id from orders", on_event=events.append)
    assert [(s.kind, s.name, s.output) for s in answer.steps] == [("sql", "shop", "3 rows")]
    assert [event.sql for event in events if isinstance(event, TableReady)] == [answer.sql]


def test_a_failed_query_is_a_step_too(shop):
    with pytest.raises(QueryError, match="amount") as failure:
        shop.sql("select amout from orders")
    assert "amout" in failure.value.partial.steps[0].error


def test_several_databases_need_a_name(write):
    config = "databases: [{name: a, type: duckdb, dataset: a}, {name: b, type: duckdb, dataset: b}]"
    project = Project(write({"config.yml": config, "a/t.csv": "n\n1", "b/u.csv": "n\n2"}))
    with pytest.raises(ProjectError, match=r"defaults.database"):
        project.sql("from t")
    assert project.sql("from u", "b").df.n[0] == 2
    with pytest.raises(UnsafeQuery):
        project.sql("from '../a/t.csv'", "b")


@pytest.mark.parametrize("setting", ["filters: {id: {type: integer}}", "dry_run_limit: 0"])
def test_a_safety_key_that_duckdb_cannot_honour_is_refused(folder, setting):
    with pytest.raises(Unsupported, match=f"config.yml:1: .*{setting.partition(':')[0]}"):
        folder({}, setting).sql("select 1")


def test_a_tools_dry_run_limit_is_refused(shop):
    with pytest.raises(Unsupported, match="dry_run_limit"):
        shop.resources.databases.query("select 1", None, shop.new_run(), dry_run_limit=10)


def test_ducklake_is_unsupported(write):
    config = "databases: [{name: lake, type: duckdb, schema_name: s, data_path: lake/}]"
    with pytest.raises(Unsupported, match="DuckLake"):
        Project(write({"config.yml": config})).sql("select 1")


def test_a_sql_file_binds_its_variables(shop, write, rows):
    query = """
        /*
        oxy:
          variables:
            country: Spain
            by: {enum: [amount, id], default: id}
            n: {type: integer, default: 5}
        */
        select id from orders where country = {{ country }} order by {{ by }} desc limit {{ n }}
    """
    write({"q.sql": query})
    assert rows(shop.run("q.sql")) == [[3], [1]]
    answer = shop.run("q.sql", {"n": "1", "by": "amount"})
    assert (rows(answer), answer.variables["n"]) == ([[3]], 1)
    assert rows(shop.run("q.sql", {"country": "x' or '1'='1"})) == []
    assert rows(shop.run("q.sql", {"country": "country"})) == []


def test_a_sql_files_error_names_its_line(shop, write):
    write({"q.sql": b"\xef\xbb\xbf/*\r\noxy: {}\r\n*/\r\nselect\r\n nope\r\nfrom orders"})
    with pytest.raises(QueryError, match=r"^q.sql:5: "):
        shop.run("q.sql")


def test_not_in_an_empty_list_keeps_every_row(shop, write):
    write({"q.sql": "select * from orders where id not in {{ ids }}"})
    assert len(shop.run("q.sql", {"ids": []}).df) == 3


def test_validating_runs_nothing(shop):
    databases, run = shop.resources.databases, shop.new_run()
    databases.validate(f"{ENDLESS}; -- slow", None, run)
    databases.validate(f"explain analyze {ENDLESS}", None, run)
    databases.validate("describe orders", None, run)
    with pytest.raises(QueryError, match="nope"):
        databases.validate("select nope from orders", None, run)
    assert run.steps == []


def test_an_error_from_validating_quotes_no_cell(folder):
    project = folder({"t.csv": "day,n\n2/1/2024,1\n3/1/2024,2\n4/1/2024,secret\n"})
    databases, run = project.resources.databases, project.new_run()
    databases.validate("select day from t", None, run)
    with pytest.raises(QueryError, match="sum") as failure:
        databases.validate("select sum(n) from t", None, run)
    assert "secret" not in str(failure.value)


def test_stored_values_follow_the_data(shop, write):
    databases, run = shop.resources.databases, shop.new_run()
    assert databases.values("orders.country", None, run) == ["France", "Spain"]
    write({"data/orders.csv": "country,n\nItaly,1\n,2\n", "data/group.csv": "order,Full Name\na,b"})
    for table in "orders", "main.orders", "orders.csv", "'orders.csv'":
        assert databases.values(f"{table}.country", None, run) == ["Italy"]
    assert databases.values("group.order", None, run) == ["a"]
    assert databases.values("group.Full Name", None, run) == ["b"]
    with pytest.raises(ProjectError, match="more than 1 different"):
        databases.values("orders.n", None, run, limit=1)
    assert run.steps == []


def test_a_probe_is_kept_until_the_data_changes(shop, write):
    def probe():
        return shop.resources.databases.probe("select random()", None, shop.new_run())

    first = probe()
    assert probe() == first
    write({"data/orders.csv": "id\n1\n"})
    assert probe() != first


def test_results_keep_every_digit(shop):
    row = shop.sql(
        "select sum(n) as total, sum(n::hugeint * 10000) as huge, 12345678901234567.89 as money, "
        "0.1 + 0.2 as small from (values (9007199254740992), (1)) t(n)"
    ).df.to_dict("records")[0]
    exact = [9007199254740993, 90071992547409930000, Decimal("12345678901234567.89"), 0.3]
    assert list(row.values()) == exact


def test_results_are_ordinary_pandas(shop):
    df = shop.sql(
        "select n, 100::tinyint as tiny, 19.99::decimal(38, 9) as price, date '2024-01-31' as day, "
        "n > 0 as flag, interval 2 day as wait, [1, null] as list, 1 as n "
        "from (values (9007199254740993), (null)) t(n)"
    ).df
    assert (df.n[0], df.n[1] is pd.NA, df.flag[1] is pd.NA) == (9007199254740993, True, True)
    assert ((df.tiny * 2)[0], (df.price * 1.0)[0], df.day.dt.month[0]) == (200, 19.99, 1)
    assert (df.wait[0], df.list[0], df.n_1[0]) == (pd.Timedelta(days=2), [1, None], 1)
    df.loc[0, ["tiny", "price", "n_1"]] = 5
    assert df.n_1.tolist() == [5, 1]


def test_every_type_of_duckdb_reaches_the_frame(shop):
    for name in shop.sql("describe from test_all_types()").df.column_name:
        assert len(shop.sql(f'select "{name}" from test_all_types()').df) == 3


def test_a_runaway_query_is_stopped(folder):
    project = folder({}, query_timeout=0.2)
    with pytest.raises(QueryError, match="query_timeout"):
        project.sql(ENDLESS)


def test_stop_ends_a_query_and_the_next_one_works(shop):
    run = shop.new_run()
    threading.Timer(0.2, run.cancellation.cancel).start()
    with pytest.raises(Cancelled):
        shop.resources.databases.query(ENDLESS, None, run)
    assert len(shop.sql("from orders").df) == 3


@pytest.mark.parametrize(
    ("setting", "limit", "sql"),
    [
        ("max_rows", 1000, "from range(1000000000000)"),
        ("max_result_size", "1MB", "select repeat('x', 1000) from range(1000000000000)"),
        ("memory_limit", "30MB", "select len(list(range)) from range(1000000000)"),
        ("memory_limit", "20MB", "select hash(range) as h from range(1000000000) order by h"),
    ],
)
def test_a_query_past_a_limit_fails_and_names_the_setting(folder, setting, limit, sql):
    with pytest.raises(QueryError, match=setting):
        folder({}, **{setting: limit}).sql(sql)


def test_a_changed_setting_applies_to_the_next_query(shop):
    assert len(shop.sql("from orders").df) == 3
    shop.files.settings |= {"max_rows": 3, "time_zone": "Asia/Tokyo"}
    assert shop.sql("select current_setting('TimeZone') as z from orders").df.z[2] == "Asia/Tokyo"


def test_queries_run_side_by_side(folder):
    project = folder({f"t{n}.csv": f"n\n{n}\n" for n in range(4)})
    with ThreadPoolExecutor(8) as pool:
        found = pool.map(lambda n: project.sql(f"from t{n % 4}").df.n[0], range(16))
        assert list(found) == [0, 1, 2, 3] * 4
