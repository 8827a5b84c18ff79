"""Which engine serves a database's `type` or URL."""

from __future__ import annotations

import pkgutil
import re

from sqlalchemy import URL, make_url
from sqlalchemy.exc import ArgumentError

from oxy_nb.config.files import ProjectFiles
from oxy_nb.config.section import did_you_mean
from oxy_nb.config.warehouses import KEYS, WarehouseConfig
from oxy_nb.data.warehouses.engine import Engine
from oxy_nb.errors import Unsupported

# By `type` and by URL scheme. Each is imported when a database first needs it.
ENGINES = {
    ("bigquery",): "bigquery:BigQuery",
    ("clickhouse", "clickhousedb"): "clickhouse:ClickHouse",
    ("motherduck",): "motherduck:MotherDuck",
    ("mysql", "mariadb"): "mysql:MySQL",
    ("postgres", "postgresql"): "postgres:Postgres",
    ("redshift",): "redshift:Redshift",
    ("snowflake",): "snowflake:Snowflake",
    ("sqlite",): "sqlite:SQLite",
    ("trino",): "trino:Trino",
}

_SECRET_PARAMETER = re.compile("pass|pwd|token|secret|credential|private|odbc|headers", re.I)


def choose_engine(config: WarehouseConfig, files: ProjectFiles) -> tuple[type[Engine], URL | None]:
    """The engine, and the URL if the database has one. Nothing is connected."""
    if config.type not in KEYS:
        hint = did_you_mean(config.type, [*KEYS, "duckdb"])
        advice = hint or " Use `type: sqlalchemy` with a `url`, if it has a SQLAlchemy driver."
        message = f"oxy-nb has no database type `{config.type}`.{advice}"
        raise config.error(message, "type", Unsupported)
    url = _url(config, files) if config.type == "sqlalchemy" else None
    name = config.type if url is None else url.get_backend_name()
    if url is not None and name in ("duckdb", "motherduck"):
        message = (
            "Through a URL, DuckDB could read any file on this machine. "
            "Use `type: duckdb` or `type: motherduck`."
        )
        raise config.error(message, "url", Unsupported)
    target = next((target for names, target in ENGINES.items() if name in names), "other:Other")
    return pkgutil.resolve_name(f"{__package__}.{target}"), url


def secrets_of(url: URL) -> list[str]:
    found = [url.password] if url.password else []
    for key, values in url.normalized_query.items():
        if _SECRET_PARAMETER.search(key):
            found.extend(filter(None, values))
    return found


def _url(config: WarehouseConfig, files: ProjectFiles) -> URL:
    if config.url:
        text, key = config.url.strip(), "url"
    elif config.url_var:
        text, key = files.secrets.require(config.url_var, f"Database `{config.name}`"), "url_var"
    else:
        raise config.error(f"Database `{config.name}` needs `url` or `url_var`. Add one.")
    try:
        url = make_url(text)
    except (ArgumentError, ValueError):
        url = None
    # A bare @ puts the rest of a password in the host's name, which errors repeat.
    if url is None or (url.password and "@" in f"{url.host}{url.database}"):
        message = (
            f"The URL of database `{config.name}` cannot be read. Write it as "
            "engine://user:password@host:port/database, with %40 for an @ in the password."
        )
        raise config.error(message, key)
    for secret in secrets_of(url):
        files.secrets.hide(secret)
    return url
