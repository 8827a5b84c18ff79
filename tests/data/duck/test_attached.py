import subprocess
import sys

import duckdb
import pandas as pd
import pytest

from oxy_nb import Project
from oxy_nb.data.duck import attached
from oxy_nb.errors import DataError, ProjectError, QueryError, UnsafeQuery

TABLES = """
    create table customers (id integer primary key, name text);
    create table orders (id integer, customer integer references customers (id));
    comment on column customers.name is 'As on the invoice';
    insert into customers values (1, 'Ana');
    create schema sales;
    create view sales."order" as select 7 as n;
"""


@pytest.fixture
def project(write, root, monkeypatch):
    monkeypatch.setattr(attached, "LOCK_RETRIES", 1)
    with duckdb.connect(root / "shop.duckdb") as connection:
        connection.execute(TABLES)
    return Project(write({"config.yml": "databases: [{name: d, type: duckdb, path: shop.duckdb}]"}))


def test_the_schema_has_keys_comments_and_other_datasets(project):
    customers, orders, view = project.resources.databases.schema(None, project.new_run()).tables
    assert (customers.primary_key, customers.columns[1].comment) == (("id",), "As on the invoice")
    assert [(key.columns, key.table) for key in orders.foreign_keys] == [
        (("customer",), "customers")
    ]
    assert (view.name, project.sql(f"from {view.sql_name}").df.n[0]) == ("sales.order", 7)
    assert len(project.sql("from shop.main.customers").df) == 1


def test_another_process_can_write_between_queries(project, root):
    assert len(project.sql("from customers").df) == 1
    with pytest.raises(QueryError):
        project.sql("select nope")
    script = (
        "import duckdb; duckdb.connect('shop.duckdb').sql('insert into customers values (2, null)')"
    )
    subprocess.run([sys.executable, "-c", script], cwd=root, check=True)
    assert len(project.sql("from customers").df) == 2


def test_a_writer_that_holds_the_file_is_named(project, root):
    with duckdb.connect(root / "shop.duckdb"), pytest.raises(DataError, match="open for writing"):
        project.sql("from customers")
    with duckdb.connect(root / "shop.duckdb", read_only=True):
        assert len(project.sql("from customers").df) == 1


def test_the_file_is_never_written_and_no_other_is_read(project, root):
    before, run = (root / "shop.duckdb").read_bytes(), project.new_run()
    database = project.resources.databases.get(None, run)
    for sql in "drop table orders", f"with x as (copy orders to '{root}/shop.duckdb') select 1":
        with pytest.raises(UnsafeQuery):
            database.fetch(sql, run)
    with pytest.raises(UnsafeQuery):
        project.sql(f"from read_text('{root}/config.yml')")
    assert (root / "shop.duckdb").read_bytes() == before


def test_frames_stand_beside_its_tables(project):
    frame = pd.DataFrame({"id": [1]})
    assert project.sql("from customers join f using (id)", data={"f": frame}).df.name[0] == "Ana"
    with pytest.raises(ProjectError, match="Orders"):
        project.sql("select 1", data={"Orders": frame})


def test_a_missing_or_damaged_file_is_named(project, root):
    (root / "shop.duckdb").write_text("not a database")
    with pytest.raises(DataError, match=r"^shop.duckdb: "):
        project.sql("select 1")
    (root / "shop.duckdb").unlink()
    with pytest.raises(DataError, match="no such database file"):
        project.sql("select 1")
    assert not (root / "shop.duckdb").exists()
