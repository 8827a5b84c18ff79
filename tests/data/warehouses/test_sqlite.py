import sqlite3
from contextlib import closing

import pytest
from sqlalchemy.dialects import registry

from oxy_nb.data.schema import ForeignKey
from oxy_nb.errors import DataError, ProjectError, QueryError
from oxy_nb.run import Run

ENTRY = {"type": "sqlalchemy", "url": "sqlite:///data/my shop #1.db"}
ENDLESS = "with recursive n(i) as (select 1 union all select i + 1 from n) select max(i) from n"


def change(path, script):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(script)


@pytest.fixture(autouse=True)
def shop(root):
    path = root / "data" / "my shop #1.db"
    path.parent.mkdir()
    change(
        path,
        """create table customers (id integer primary key, country text);
           create table orders (id integer primary key, customer_id integer references customers);
           insert into customers values (1, 'Spain'); insert into orders values (1, 1), (2, 1);""",
    )
    return path


@pytest.mark.parametrize(
    "url", ["sqlite:///{relative}", "sqlite:///{absolute}", "sqlite+pysqlite:///./{relative}"]
)
def test_a_path_is_relative_to_the_root(open_project, shop, root, monkeypatch, url):
    monkeypatch.chdir(root.parent)
    url = url.format(relative=shop.relative_to(root), absolute=shop)
    answer = open_project(ENTRY | {"url": url}).sql(
        "select count(*) as n, '5% :a ?' as t from orders"
    )
    assert answer.df.values.tolist() == [[2, "5% :a ?"]]


def test_a_missing_file_is_reported_and_not_made(open_project, root):
    with pytest.raises(ProjectError, match=r"config.yml:\d+: There is no file absent.db"):
        open_project(ENTRY | {"url": "sqlite:///absent.db"}).sql("select 1")
    assert not (root / "absent.db").exists()


def test_a_file_that_is_no_database_is_not_blamed_on_the_sql(open_project, shop):
    shop.write_text("id,amount\n" * 100)
    with pytest.raises(DataError, match="not a database"):
        open_project(ENTRY).sql("select * from orders")


@pytest.mark.parametrize(
    "sql",
    [
        "delete from orders",
        "drop table orders",
        "pragma user_version = 3",
        "vacuum into '{folder}/copy.db'",
        "attach '{folder}/new.db' as new",
    ],
)
def test_the_engine_itself_writes_nothing_whatever_the_url_says(unguarded, shop, sql):
    before = shop.read_bytes()
    warehouse = unguarded(ENTRY | {"url": f"sqlite:///file:{shop}?mode=rwc&uri=true"})
    warehouse.fetch("pragma query_only = off", Run())
    with pytest.raises(QueryError):
        warehouse.fetch(sql.format(folder=shop.parent), Run())
    assert list(shop.parent.iterdir()) == [shop]
    assert shop.read_bytes() == before


def test_a_runaway_query_is_stopped_and_frees_the_file(open_project, shop):
    with pytest.raises(QueryError, match="query_timeout"):
        open_project(ENTRY, query_timeout=0.3).sql(f"{ENDLESS}, orders")
    change(shop, "pragma busy_timeout = 60000; delete from orders")


def test_the_schema_and_stored_values_follow_the_file(open_project, shop):
    databases = open_project(ENTRY).resources.databases
    first = databases.schema("dw", Run())
    assert first.tables[1].foreign_keys == (ForeignKey(("customer_id",), "customers", ("id",)),)
    assert databases.values("customers.country", "dw", Run()) == ["Spain"]
    change(shop, "insert into customers values (2, 'Peru')")
    assert databases.values("customers.country", "dw", Run()) == ["Peru", "Spain"]
    assert databases.schema("dw", Run()) is first
    change(shop, "create view broken as select * from orders; drop table orders")
    assert [table.name for table in databases.schema("dw", Run()).tables] == ["customers"]


def test_an_engine_with_no_file_of_its_own_works_through_its_dialect(open_project, shop):
    registry.register("otherdb", "sqlalchemy.dialects.sqlite.pysqlite", "SQLiteDialect_pysqlite")
    project = open_project(ENTRY | {"url": f"otherdb:///{shop}"})
    answer = project.sql("select count(*) as n, '5% :a' as t from orders")
    assert answer.df.values.tolist() == [[2, "5% :a"]]
    assert "no read-only transactions" in answer.warnings[0]
    databases = project.resources.databases
    schema = databases.schema("dw", Run())
    assert (schema.dialect, schema.sqlglot_dialect) == ("otherdb", "")
    assert schema.tables[1].primary_key == ("id",)
    assert schema.tables[1].foreign_keys == (ForeignKey(("customer_id",), "customers", ("id",)),)
    databases.validate(ENDLESS.replace("max(i)", "i"), "dw", Run())
    with pytest.raises(QueryError, match="colour"):
        databases.validate("select colour from orders", "dw", Run())
    project.files.settings["query_timeout"] = 0.3
    with pytest.raises(QueryError, match="query_timeout"):
        project.sql(ENDLESS)
