from datetime import date, datetime
from decimal import Decimal
from zoneinfo import ZoneInfo

import pytest

from oxy_nb.data.warehouses.session import Session
from oxy_nb.run import Run

pytestmark = pytest.mark.warehouse

VALUES = {
    "9223372036854775807::bigint": 2**63 - 1,
    "1e50::numeric + 0.5": Decimal("1" + "0" * 50 + ".5"),
    "'NaN'::numeric": None,
    """'{"a": 1.10, "b": [12345678901234567890]}'::jsonb""": (
        '{"a": 1.10, "b": [12345678901234567890]}'
    ),
    "'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'::uuid": "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11",
    "array[1, null, 3]": [1, None, 3],
    "'\\x00ff'::bytea": b"\x00\xff",
    "interval '36 hours'": (0, 1, 12 * 3600 * 10**9),
    "interval '0'": (0, 0, 0),
    "interval '14 months'": (14, 0, 0),
    "interval '-14 months 3 days 1 second'": (-14, 3, 10**9),
    "'infinity'::date": date.max,
    "'infinity'::timestamp": datetime(9999, 12, 31),
    "'10:00+02'::timetz": "10:00:00+02:00",
    "'2024-01-31 23:30Z'::timestamptz": datetime(2024, 2, 1, 0, 30, tzinfo=ZoneInfo("CET")),
    "int4range(1, 5)": "[1, 5)",
}


def test_values_of_every_kind_arrive_unchanged(postgres, unguarded):
    warehouse = unguarded(postgres.entry, time_zone="Europe/Berlin")
    table = warehouse.fetch(f"select {', '.join(VALUES)}", Run())
    assert dict(zip(VALUES, (column[0].as_py() for column in table), strict=True)) == VALUES


def test_a_backslash_is_ordinary_whatever_the_server_prefers(postgres, unguarded):
    url = postgres.url("postgresql") + "?options=-c standard_conforming_strings%3Doff"
    table = unguarded({"type": "sqlalchemy", "url": url}).fetch("select 'a\\' as t", Run())
    assert table["t"].to_pylist() == ["a\\"]


def test_the_schema_has_comments_and_leaves_out_partitions(postgres, unguarded):
    postgres.run(
        "comment on table orders is 'One row a sale'",
        "comment on column orders.amount is 'In euros'",
        "create table visits (day date) partition by range (day)",
        "create table visits_rest partition of visits default",
        "analyze orders",
    )
    _, orders, visits = unguarded(postgres.entry).schema(Run()).tables
    assert (orders.comment, orders.columns[2].comment) == ("One row a sale", "In euros")
    assert (orders.estimated_rows, visits.name) == (3, "visits")


def test_the_schema_leaves_out_what_the_user_may_not_read(postgres, unguarded):
    postgres.run(
        "create user reader password 'reading'",
        "grant usage on schema public to reader",
        "grant select (id) on orders to reader",
    )
    schema = unguarded(postgres.entry | {"user": "reader", "password": "reading"}).schema(Run())
    assert [(t.name, [c.name for c in t.columns]) for t in schema.tables] == [("orders", ["id"])]


def test_a_thousand_tables_take_a_handful_of_statements(postgres, unguarded, monkeypatch):
    postgres.run(";".join(f"create table t{n} (a int, b date)" for n in range(1000)))
    statements, run = [], Session.run
    monkeypatch.setattr(Session, "run", lambda self, sql: statements.append(sql) or run(self, sql))
    assert len(unguarded(postgres.entry).schema(Run()).tables) == 1002
    assert len(statements) <= 5


def test_redshifts_values_stay_values_when_postgres_stands_in(postgres, open_project, write):
    write({"echo.sql": "select {{ v }} as v from orders limit 1"})
    project, value = open_project(postgres.entry | {"type": "redshift"}), "it's \\' or 1=1 --"
    assert project.run("echo.sql", {"v": value}).df["v"][0] == value
    schema = project.resources.databases.schema("dw", Run())
    assert (schema.dialect, schema.sqlglot_dialect) == ("postgres", "redshift")
    assert len(schema.tables) == 2
