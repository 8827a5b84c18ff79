"""What holds for every warehouse, on real PostgreSQL and MariaDB."""

import socket
import traceback
from concurrent.futures import ThreadPoolExecutor
from datetime import date, datetime
from decimal import Decimal

import pytest

from oxy_nb.data.schema import ForeignKey
from oxy_nb.errors import Cancelled, DataError, QueryError, Unsupported
from oxy_nb.run import Run

pytestmark = pytest.mark.warehouse

SLOW = {"postgres": "select pg_sleep(600)", "mysql": "select sleep(600)"}
ENDLESS = {
    "postgres": "select generate_series(1, 1000000000000), repeat('x', 100)",
    "mysql": "select seq, repeat('x', 100) from seq_1_to_1000000000000",
}
NUMBERS = {
    "postgres": "select generate_series(1, {}) as n",
    "mysql": "select seq as n from seq_1_to_{}",
}


def rows(table):
    return list(zip(*(column.to_pylist() for column in table.columns), strict=True))


def test_a_sum_keeps_every_digit(server, open_project):
    answer = open_project(server.entry).sql("select sum(amount) as total from orders")
    assert answer.df["total"][0] == Decimal("12345678901234568.19")
    assert answer.warnings == []


def test_percent_signs_and_colons_arrive_as_typed(server, open_project):
    sql = "select '100% %s %(x)s :name ?' as t, 7 % 4 as m from customers where country like 'S%'"
    assert open_project(server.entry).sql(sql).df.values.tolist() == [["100% %s %(x)s :name ?", 3]]


@pytest.mark.parametrize("value", ["Côte d'Ivoire 🙂", "a\\", "\\' or 1=1 -- ", '50% :x "q"'])
def test_a_variable_stays_a_value(server, open_project, write, value):
    write({"echo.sql": "select {{ v }} as bare, '{{ v }}' as quoted"})
    answer = open_project(server.entry).run("echo.sql", {"v": value})
    assert answer.df.values.tolist() == [[value, value]]


def test_the_dialect_and_the_tables_reach_the_prompt(server, open_project, write):
    instructions = "Write {{ databases.dw.dialect }} SQL. {{ databases.dw.tables }}"
    write({"a.agent.yml": f"model: m\nsystem_instructions: '{instructions}'"})
    prompt = open_project(server.entry).prompt("a")
    assert f"Write {server.type} SQL." in prompt
    assert "customer_id" in prompt


def test_the_guard_reads_the_engines_own_dialect(server, open_project):
    sql = {
        "postgres": "select distinct on (country) $$a;b$$::text as t from customers",
        "mysql": "select 'a;b' as `t` from customers # it's a comment",
    }[server.type]
    assert set(open_project(server.entry).sql(sql).df["t"]) == {"a;b"}


def test_urls_need_not_name_our_driver(server, unguarded, monkeypatch):
    schemes = {
        "postgres": ["postgresql", "postgres", "postgresql+psycopg2"],
        "mysql": ["mysql", "mariadb", "mysql+mysqldb"],
    }
    for scheme in schemes[server.type]:
        monkeypatch.setenv("DW_URL", server.url(scheme))
        warehouse = unguarded({"type": "sqlalchemy", "url_var": "DW_URL"})
        assert rows(warehouse.fetch("select count(*) from orders", Run())) == [(3,)]
        assert warehouse.dialect == server.type


def test_every_field_has_a_twin_that_names_a_variable(server, unguarded, write):
    fields = {key: value for key, value in server.entry.items() if key != "type"}
    write({".env": "".join(f"DW_{key}='{value}'\n" for key, value in fields.items())})
    twins = {f"{key}_var": f"DW_{key}" for key in fields}
    warehouse = unguarded({"type": server.type, "password": "", **twins})
    assert rows(warehouse.fetch("select count(*) from orders", Run())) == [(3,)]


def test_results_without_rows_or_with_repeated_names_keep_their_columns(server, unguarded):
    warehouse = unguarded(server.entry)
    empty = warehouse.fetch("select id, amount from orders where id < 0", Run())
    assert (empty.column_names, empty.num_rows) == (["id", "amount"], 0)
    twice = warehouse.fetch("select 1 as a, 'x' as a", Run())
    assert (twice.column_names, rows(twice)) == (["a", "a"], [(1, "x")])


def test_a_result_at_the_limit_is_whole_and_one_row_more_is_refused(server, unguarded):
    warehouse = unguarded(server.entry, max_rows=5000)
    table = warehouse.fetch(NUMBERS[server.type].format(5000), Run())
    assert table["n"].to_pylist() == list(range(1, 5001))
    with pytest.raises(QueryError, match="max_rows"):
        warehouse.fetch(NUMBERS[server.type].format(5001), Run())


@pytest.mark.parametrize("limit", [{"max_rows": 1000}, {"max_result_size": "100KB"}], ids=str)
def test_an_endless_result_is_ended_on_the_server(server, unguarded, wait_for, limit):
    warehouse = unguarded(server.entry, **limit)
    with pytest.raises(QueryError, match=next(iter(limit))):
        warehouse.fetch(ENDLESS[server.type], Run())
    wait_for(lambda: not server.is_running("1000000000000"))
    assert rows(warehouse.fetch("select 1", Run())) == [(1,)]


@pytest.mark.parametrize("queries", [SLOW, ENDLESS], ids=["waiting", "streaming"])
def test_stop_ends_the_query_on_the_server(server, unguarded, wait_for, queries):
    warehouse, run = unguarded(server.entry, max_rows=10**12), Run()
    with ThreadPoolExecutor() as threads:
        outcome = threads.submit(warehouse.fetch, queries[server.type], run)
        wait_for(lambda: server.is_running(queries[server.type]))
        run.cancellation.cancel()
        with pytest.raises(Cancelled):
            outcome.result(60)
    wait_for(lambda: not server.is_running(queries[server.type]))
    assert rows(warehouse.fetch("select 1", Run())) == [(1,)]


def test_a_time_out_ends_the_query_on_the_server(server, open_project, wait_for):
    project = open_project(server.entry)
    project.sql("select 1")
    project.files.settings["query_timeout"] = 0.3
    with pytest.raises(QueryError, match="query_timeout"):
        project.sql(SLOW[server.type])
    wait_for(lambda: not server.is_running("sleep"))


def test_the_server_has_a_timer_of_its_own_in_case_the_kernel_dies(server, unguarded):
    sql, expected = {
        "postgres": ("select current_setting('statement_timeout')", "41s"),
        "mysql": ("select @@max_statement_time", 41),
    }[server.type]
    assert rows(unguarded(server.entry, query_timeout=40).fetch(sql, Run())) == [(expected,)]


@pytest.mark.parametrize("kind", ["postgres", "mysql"])
def test_a_server_that_never_answers_is_given_up(unguarded, kind):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        entry = {"type": kind, "host": "127.0.0.1", "port": silent.getsockname()[1]}
        with pytest.raises(DataError, match="did not answer"):
            unguarded(entry, query_timeout=0.1).fetch("select 1", Run())


def test_the_engine_itself_refuses_writes_whatever_came_before(server, unguarded):
    warehouse = unguarded(server.entry)
    unlocks = {
        "postgres": [
            "select set_config('default_transaction_read_only', 'off', false)",
            "set session characteristics as transaction read write",
        ],
        "mysql": ["set session transaction read write", "set session tx_read_only = 0"],
    }[server.type]
    writes = [
        "delete from orders",
        "drop table orders",
        "truncate table orders",
        "create table copied as select * from orders",
        "with gone as (delete from orders returning id) select * from gone",
        "commit; delete from orders",
    ]
    for unlock in [*unlocks, "commit"]:
        for write in writes:
            with pytest.raises(QueryError):
                try:
                    warehouse.fetch(unlock, Run())
                finally:
                    warehouse.fetch(write, Run())
            assert server.run("select count(*) from orders") == [(3,)]
    assert [table.name for table in warehouse.schema(Run()).tables] == ["customers", "orders"]


def test_a_function_that_writes_is_stopped_by_the_engine(server, open_project):
    server.run(
        {
            "postgres": "create function wipe() returns int language sql as "
            "'delete from orders returning 1'",
            "mysql": "create function wipe() returns int begin delete from orders; return 1; end",
        }[server.type]
    )
    with pytest.raises(QueryError, match=r"(?i)read.only"):
        open_project(server.entry).sql("select wipe()")
    assert server.run("select count(*) from orders") == [(3,)]


def test_nothing_is_held_or_stale_between_queries(server, unguarded):
    warehouse = unguarded(server.entry)
    warehouse.fetch("select * from orders", Run())
    # A lock left behind would make this wait for ever.
    server.run("alter table orders add note text", "delete from orders where id = 1")
    assert warehouse.fetch("select * from orders", Run()).shape == (2, 4)


def test_a_wrong_query_gives_the_servers_words_and_keeps_the_connection(server, unguarded):
    warehouse = unguarded(server.entry)
    warehouse.explain(SLOW[server.type], Run())
    connections = server.sessions().keys()
    for attempt in warehouse.fetch, warehouse.explain:
        with pytest.raises(QueryError, match="colour"):
            attempt("select colour from orders", Run())
    assert server.sessions().keys() == connections


@pytest.mark.parametrize("sql", ["select 1; -- done", "explain select 1", "(select 1);", "show {}"])
def test_whatever_runs_is_also_valid(server, open_project, sql):
    project = open_project(server.entry)
    sql = sql.format("timezone" if server.type == "postgres" else "tables")
    project.resources.databases.validate(sql, "dw", Run())
    assert len(project.sql(sql).df)


def test_a_dropped_connection_is_replaced(server, unguarded):
    warehouse = unguarded(server.entry)
    warehouse.fetch("select 1", Run())
    server.drop_connections()
    assert rows(warehouse.fetch("select 2", Run())) == [(2,)]


def test_a_connection_lost_during_a_query_is_not_blamed_on_the_sql(server, unguarded, wait_for):
    warehouse = unguarded(server.entry)
    with ThreadPoolExecutor() as threads:
        outcome = threads.submit(warehouse.fetch, SLOW[server.type], Run())
        wait_for(lambda: server.is_running("sleep"))
        server.drop_connections()
        with pytest.raises(DataError, match="cannot be reached"):
            outcome.result(60)
    assert rows(warehouse.fetch("select 2", Run())) == [(2,)]


def test_threads_get_their_own_results_and_close_releases_them(server, unguarded, wait_for):
    warehouse = unguarded(server.entry)
    with ThreadPoolExecutor(8) as threads:
        found = threads.map(lambda n: rows(warehouse.fetch(f"select {n}", Run())), range(24))
        assert list(found) == [[(n,)] for n in range(24)]
    warehouse.close()
    wait_for(lambda: not server.sessions())
    assert rows(warehouse.fetch("select 1", Run())) == [(1,)]


def test_a_wrong_password_is_not_shown_and_can_be_corrected(server, open_project, monkeypatch):
    wrong = "hunter2-" + "wrong"
    monkeypatch.setenv("DW_PASSWORD", wrong)
    project = open_project(server.entry | {"password": None, "password_var": "DW_PASSWORD"})
    with pytest.raises(DataError, match="analyst") as caught:
        project.sql("select 1")
    assert wrong not in "".join(traceback.format_exception(caught.value))
    assert wrong not in repr(caught.value.partial.steps)
    monkeypatch.setenv("DW_PASSWORD", server.password)
    assert project.sql("select 1 as n").df["n"][0] == 1


def test_an_error_that_quotes_the_password_is_blotted(server, unguarded):
    with pytest.raises(QueryError, match=r"\*\*\*") as caught:
        quote = '"' if server.type == "postgres" else "`"
        unguarded(server.entry).fetch(f"select {quote}{server.password}{quote}", Run())
    assert server.password not in str(caught.value)
    assert caught.value.__context__ is None


def test_a_dry_run_limit_that_cannot_be_honoured_is_refused(server, open_project, unguarded):
    with pytest.raises(Unsupported, match="dry_run_limit"):
        open_project(server.entry | {"dry_run_limit": 1000}).sql("select 1")
    with pytest.raises(Unsupported, match="dry_run_limit"):
        unguarded(server.entry).check_cost("select 1", 1000, Run())


def test_days_are_counted_in_the_projects_time_zone(server, unguarded):
    sql = {
        "postgres": "select to_timestamp(1706743800)::timestamp, to_timestamp(1706743800)::date",
        "mysql": "select from_unixtime(1706743800), date(from_unixtime(1706743800))",
    }[server.type]
    in_utc = unguarded(server.entry).fetch(sql, Run())
    assert rows(in_utc) == [(datetime(2024, 1, 31, 23, 30), date(2024, 1, 31))]
    in_tokyo = unguarded(server.entry, time_zone="Asia/Tokyo").fetch(sql, Run())
    assert rows(in_tokyo) == [(datetime(2024, 2, 1, 8, 30), date(2024, 2, 1))]


def test_the_schema_has_keys_views_and_names_that_sql_accepts(server, unguarded):
    quote = '"' if server.type == "postgres" else "`"
    for name in "order", "Big Spenders":
        server.run(f"create view {quote}{name}{quote} as select id from orders")
    warehouse = unguarded(server.entry)
    tables = {table.name: table for table in warehouse.schema(Run()).tables}
    assert list(tables) == ["Big Spenders", "customers", "order", "orders"]
    orders = tables["orders"]
    assert [column.name for column in orders.columns] == ["id", "customer_id", "amount"]
    assert "(20,2)" in orders.columns[2].type
    assert orders.primary_key == ("id",)
    assert orders.foreign_keys == (ForeignKey(("customer_id",), "customers", ("id",)),)
    for table in tables.values():
        assert warehouse.fetch(f"select id from {table.sql_name}", Run()).num_rows


def test_schemas_narrow_discovery_but_not_queries(server, unguarded):
    own = "public" if server.type == "postgres" else server.database
    server.run("create schema sales", "create table sales.targets (amount int)")
    listed = {own: ["ORD*"], "sales": None, "typo": ["*"]}
    warehouse, run = unguarded(server.entry | {"schemas": listed}), Run()
    assert {table.name for table in warehouse.schema(run).tables} == {"orders", "sales.targets"}
    assert ["`typo`" in warning for warning in run.warnings] == [True]
    assert warehouse.fetch("select * from customers", run).num_rows == 2


def test_the_schema_is_read_again_only_when_it_changes(server, unguarded, monkeypatch):
    warehouse = unguarded(server.entry)
    first = warehouse.schema(Run())
    with monkeypatch.context() as patch:
        patch.setattr(warehouse._engine, "catalog", None)
        server.run("insert into customers values (3, 'Peru')")
        assert warehouse.schema(Run()) is first
    server.run("alter table orders rename column amount to total")
    assert warehouse.schema(Run()).tables[1].columns[2].name == "total"
