import random
import re
from pathlib import Path

import pytest

from oxy_nb import Project
from oxy_nb.data.guard import check
from oxy_nb.errors import QueryError, UnsafeQuery

_, ALLOWED, REFUSED = (
    part.strip().split("\n\n")
    for part in re.split(r"-- == .*", Path(__file__).with_name("statements.sql").read_text())
)
DIALECTS = ["duckdb", "postgres", "mysql", "snowflake", "bigquery", "clickhouse", "trino", ""]


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    root = tmp_path_factory.mktemp("guarded")
    (root / "data").mkdir()
    (root / "config.yml").write_text("databases: [{name: shop, type: duckdb, dataset: data}]")
    (root / ".env").write_text("KEY=hunter2\n")
    (root / "other.csv").write_text("secret\nhunter2\n")
    (root / "data/orders.csv").write_text("id,country,amount\n1,Spain,10.5\n2,France,20\n")
    with Project(root) as project:
        project.sql("from orders")
        yield project


def located(sql, project):
    (cache,) = (project.root / ".oxy_nb/tables").iterdir()
    return sql.replace("ROOT", str(project.root)).replace("CACHE", str(cache))


def contents(project):
    return {path: path.read_bytes() for path in project.root.rglob("*") if path.is_file()}


@pytest.mark.parametrize("sql", ALLOWED)
def test_a_reading_statement_runs(project, sql):
    assert len(project.sql(sql).df) > 0


@pytest.mark.parametrize("sql", REFUSED)
def test_any_other_statement_is_refused_and_changes_nothing(project, sql):
    before = contents(project)
    with pytest.raises(UnsafeQuery):
        project.sql(located(sql, project))
    assert contents(project) == before
    assert len(project.sql("from orders").df) == 2


@pytest.mark.parametrize("sql", [sql for sql in REFUSED if " into stolen" not in sql])
def test_the_engine_refuses_without_the_guard(project, sql):
    before, run = contents(project), project.new_run()
    with pytest.raises(QueryError):
        project.resources.databases.get("shop", run).fetch(located(sql, project), run)
    assert contents(project) == before
    assert len(project.sql("from orders").df) == 2


@pytest.mark.parametrize(
    ("dialect", "sql"),
    [
        ("mysql", "select 1 /*! ; drop table t */"),
        ("mysql", "select * from t into outfile '/tmp/x'"),
        ("mysql", "select a into @a from t"),
        ("mysql", "select @a := 1"),
        ("mysql", "select * from t lock in share mode"),
        ("mysql", "select next value for s"),
        ("mysql", r"select '\''; drop table t; -- '"),
        ("postgres", r"select '\'; drop table t; -- '"),
        ("postgres", "select * from t for update"),
        ("postgres", 'select pg_catalog."pg_terminate_backend"(1)'),
        ("postgres", "explain analyze delete from t"),
        ("postgres", "explain analyze execute p"),
        ("postgres", "do $$ begin end $$"),
        ("snowflake", "select s.nextval"),
        ("clickhouse", "select 1 settings readonly = 0"),
        ("clickhouse", "select 1 into outfile 'x'"),
        ("bigquery", "export data options (uri = 'x') as select 1"),
        ("trino", "select 1\0; drop table t"),
    ],
)
def test_each_dialects_own_writes_are_refused(dialect, sql):
    with pytest.raises(UnsafeQuery):
        check(sql, dialect)


@pytest.mark.parametrize("sql", ["", " ;; ", "-- nothing", "select 'open", "selec 1"])
def test_what_is_no_statement_gets_a_query_error(sql):
    with pytest.raises(QueryError):
        check(sql, "duckdb")


def test_deep_nesting_is_an_error_and_no_crash(project):
    with pytest.raises(QueryError):
        project.sql("select " + "(" * 3000 + "1" + "+1)" * 3000)


WRITES = ["delete from t", "update t set a = 1", "insert into t values ( 1 )", "drop table t"]
HIDING_PLACES = [
    "{}",
    "select 1 ; {}",
    "{} ; select 1",
    "explain analyze {}",
    "with x as ( {} ) select 1",
    "with x as ( select 1 ) {}",
    "with x as ( select 1 ) , y as ( {} ) select ? ? from",
    "select * from ( with x as ( {} ) select 1 ) y",
]
READS = ["select {} from t", "with x as ( select {} as a ) select a from x where a <> {} ;"]


def disguised(sql, chance):
    gaps = [" ", "\n", "\t", " /* ; select */ ", " -- ;'\n", "\r\n"]
    words = (chance.choice([str.upper, str.lower, str.title])(word) for word in sql.split(" "))
    return "".join(word + chance.choice(gaps) for word in words)


@pytest.mark.parametrize("dialect", DIALECTS)
def test_no_disguise_gets_a_write_through_or_a_read_refused(dialect):
    chance = random.Random(dialect)
    for _ in range(100):
        write = chance.choice(WRITES)
        with pytest.raises(UnsafeQuery):
            check(disguised(chance.choice(HIDING_PLACES).format(write), chance), dialect)
        check(disguised(chance.choice(READS), chance).replace("{}", f"'; {write}'"), dialect)
