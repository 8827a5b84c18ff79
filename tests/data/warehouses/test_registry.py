"""What is wrong with a database's entry is said before anything is connected."""

import sys
import traceback

import pytest

from oxy_nb import Project
from oxy_nb.errors import ProjectError, Unsupported

SECRET = "tr0ub4dor"


@pytest.mark.parametrize(
    ("entry", "module", "extra"),
    [
        ({"type": "postgres"}, "psycopg", "postgres"),
        ({"type": "redshift"}, "psycopg", "redshift"),
        ({"type": "mysql"}, "pymysql", "mysql"),
        ({"type": "clickhouse"}, "clickhouse_connect", "clickhouse"),
        ({"type": "snowflake"}, "snowflake.sqlalchemy", "snowflake"),
        ({"type": "bigquery"}, "sqlalchemy_bigquery", "bigquery"),
        ({"type": "sqlalchemy", "url": "trino://u@h/c"}, "trino", "trino"),
        ({"type": "sqlalchemy", "url": "postgresql://h/d"}, "psycopg", "postgres"),
    ],
)
def test_a_missing_driver_names_its_extra(open_project, monkeypatch, entry, module, extra):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(Unsupported, match=rf"pip install 'oxy-nb\[{extra}\]'"):
        open_project(entry).sql("select 1")


def test_a_type_that_we_lack_fails_only_the_run_that_needs_it(write):
    config = """
        databases:
          - {name: cloud, type: domo, instance: acme}
          - {name: scratch, type: sqlalchemy, url: "sqlite://"}
    """
    project = Project(write({"config.yml": config}))
    assert project.sql("select 1 as n", "scratch").df["n"][0] == 1
    with pytest.raises(Unsupported, match=r"config\.yml:2: .* no database type `domo`"):
        project.sql("select 1", "cloud")


@pytest.mark.parametrize(
    ("entry", "words"),
    [
        ({"type": "postgresql"}, "Did you mean `postgres`"),
        ({"type": "sqlalchemy"}, "needs `url` or `url_var`"),
        ({"type": "sqlalchemy", "url_var": "NO_SUCH_URL"}, "variable NO_SUCH_URL"),
        ({"type": "sqlalchemy", "url": f"nodb://u:{SECRET}@h/d"}, "driver for `nodb`"),
        ({"type": "sqlalchemy", "url": f"u:{SECRET}@h/d"}, "cannot be read"),
        ({"type": "sqlalchemy", "url": f"nodb://u:a@{SECRET}@h/d"}, "%40"),
        ({"type": "sqlalchemy", "url": f"nodb://u:{SECRET}/d"}, "cannot be read"),
        ({"type": "sqlalchemy", "url": "duckdb:///a.duckdb"}, "type: duckdb"),
        (
            {"type": "sqlalchemy", "url": "sqlite://", "filters": {"a": {}}},
            "cannot apply `filters`",
        ),
        ({"type": "postgres", "host_var": "NO_SUCH_HOST"}, "variable NO_SUCH_HOST"),
        ({"type": "mysql", "port": "33o6"}, "`port` must be a number"),
        ({"type": "motherduck"}, "needs `token_var`"),
    ],
)
def test_a_faulty_entry_is_explained_without_its_password(open_project, entry, words):
    with pytest.raises(ProjectError, match=words) as caught:
        open_project(entry).sql("select 1")
    assert SECRET not in "".join(traceback.format_exception(caught.value))


@pytest.mark.parametrize(
    ("kind", "address"),
    [
        ("postgres", "postgres@localhost:5432/postgres"),
        ("redshift", "awsuser@localhost:5439/dev"),
        ("mysql", "root@localhost:3306/mysql"),
    ],
)
def test_oxys_defaults_fill_in_a_login(unguarded, kind, address):
    assert str(unguarded({"type": kind})._current_engine().url).endswith(f"://{address}")


def test_a_literal_beats_its_twin(unguarded, monkeypatch):
    monkeypatch.setenv("DW_USER", "from_variable")
    entry = {"type": "postgres", "user": "literal", "user_var": "DW_USER"}
    assert unguarded(entry)._current_engine().url.username == "literal"
