"""Engines that no test can start: what we ask of their drivers, which are replaced here."""

import sys
from decimal import Decimal
from types import SimpleNamespace
from unittest.mock import MagicMock

import duckdb
import pytest

from oxy_nb.data.warehouses.engine import Engine
from oxy_nb.errors import QueryError, UnsafeQuery
from oxy_nb.run import Run

SNOWFLAKE = {"type": "snowflake", "account": "a-b", "username": "u", "warehouse": "w"}
SNOWFLAKE |= {"database": "d", "schema": "s", "role": "r"}


@pytest.fixture(autouse=True)
def connection(monkeypatch):
    for module in "clickhouse_connect", "snowflake.sqlalchemy", "sqlalchemy_bigquery":
        monkeypatch.setitem(sys.modules, module, SimpleNamespace())
    bigquery = SimpleNamespace(QueryJobConfig=dict, ConnectionProperty=lambda *pair: pair)
    monkeypatch.setitem(sys.modules, "google.cloud.bigquery", bigquery)
    connection = MagicMock()
    monkeypatch.setattr(Engine, "connect", lambda self: connection)
    return connection


@pytest.mark.parametrize(
    ("host", "url"),
    [
        ("db.example", "db.example/d"),
        ("db.example:9999", "db.example:9999/d"),
        ("https://db.example:8443/", "db.example:8443/d?interface=https"),
        ("https://db.example", "db.example:443/d?interface=https"),
    ],
)
def test_clickhouses_host_is_a_name_or_a_url(unguarded, host, url):
    engine = unguarded({"type": "clickhouse", "host": host, "database": "d"})._current_engine()
    assert str(engine.url) == f"clickhousedb://default@{url}"


@pytest.mark.parametrize(("profile", "sent"), [("0", {"readonly": 1}), ("1", {})])
def test_clickhouse_is_read_only_and_takes_its_role(unguarded, connection, profile, sent):
    connection.client.server_settings = {"readonly": SimpleNamespace(value=profile)}
    unguarded({"type": "clickhouse", "role": "analyst"}).fetch("select 1", Run())
    settings = connection.client.query_rows_stream.call_args.kwargs["settings"]
    assert settings.pop("query_id")
    assert settings == {**sent, "role": "analyst"}


@pytest.mark.parametrize(
    ("login", "password", "authenticator"),
    [
        ({"password": "first", "password_var": "UNSET", "private_key_path": "k"}, "first", None),
        ({"password_var": "SF_PASSWORD", "private_key_path": "k"}, "second", None),
        ({"private_key_path": "k"}, None, "SNOWFLAKE_JWT"),
        ({}, None, "externalbrowser"),
    ],
)
def test_snowflake_takes_the_first_login(unguarded, monkeypatch, login, password, authenticator):
    monkeypatch.setenv("SF_PASSWORD", "second")
    engine = unguarded(SNOWFLAKE | login)._current_engine()
    assert (engine.url.host, engine.url.database, engine.url.password) == ("a-b", "d/s", password)
    assert engine.url.query == {"warehouse": "w", "role": "r"}
    assert engine.connect_args().get("authenticator") == authenticator


@pytest.fixture
def bigquery(write, connection):
    write({"key.json": "{}"})
    job = connection._client.query.return_value
    job.statement_type, job.total_bytes_processed = "SELECT", 5000
    return {"type": "bigquery", "key_path": "key.json"}


def test_bigquery_runs_a_query_only_within_its_dry_run_limit(unguarded, bigquery, connection):
    job = connection._client.query.return_value
    with pytest.raises(QueryError, match="5,000 bytes, and `dry_run_limit` is 4,999"):
        unguarded(bigquery | {"dry_run_limit": 4999}).fetch("select 1", Run())
    assert all(c.kwargs["job_config"]["dry_run"] for c in connection._client.query.call_args_list)
    unguarded(bigquery | {"dry_run_limit": 5000}).fetch("select 1", Run())
    job.result.assert_called_once()


def test_bigquery_runs_only_what_it_calls_a_select(unguarded, bigquery, connection):
    connection._client.query.return_value.statement_type = "DELETE"
    with pytest.raises(UnsafeQuery, match="DELETE"):
        unguarded(bigquery).fetch("delete from t where true", Run())
    connection._client.query.assert_called_once()


def test_motherduck_is_asked_for_a_confined_read_only_session(unguarded, root, monkeypatch):
    connect, asked, path = duckdb.connect, [], root / "stand_in.duckdb"
    with connect(path) as local:
        local.execute("create table orders as select 0.10::decimal(9, 2) as amount")
    monkeypatch.setattr(duckdb, "connect", lambda md, **o: asked.append(md) or connect(path, **o))
    monkeypatch.setenv("MD_TOKEN", "token-123")
    entry = {"type": "motherduck", "token_var": "MD_TOKEN", "database": "shop"}
    warehouse = unguarded(entry, time_zone="Asia/Tokyo")
    table = warehouse.fetch("select amount, current_setting('TimeZone') as z from orders", Run())
    assert table.to_pylist() == [{"amount": Decimal("0.10"), "z": "Asia/Tokyo"}]
    assert asked == ["md:shop?motherduck_token=token-123&saas_mode=true"]
    assert [table.name for table in warehouse.schema(Run()).tables] == ["orders"]
    with pytest.raises(QueryError, match="read-only"):
        warehouse.fetch("drop table orders", Run())
