"""What one kind of warehouse must say about itself. Each is a subclass, in a file of its own."""

from __future__ import annotations

import importlib
from collections.abc import Generator, Hashable
from functools import cached_property
from typing import Any, ClassVar

import pyarrow as pa
from sqlalchemy import URL
from sqlalchemy.pool import Pool, QueuePool

from oxy_nb.config.files import ProjectFiles
from oxy_nb.config.warehouses import WarehouseConfig
from oxy_nb.data.warehouses.arrow import batches_of
from oxy_nb.data.warehouses.catalog import Catalog
from oxy_nb.data.warehouses.session import Session
from oxy_nb.errors import Unsupported

CONNECT_SECONDS = 10

Batches = Generator[pa.Table, None, None]


class Engine:
    """SQL goes to the driver with no parameters, so that `%` and `:name` stay as typed."""

    # Oxy's name for the dialect, and sqlglot's.
    dialect: ClassVar[str]
    sqlglot_dialect: ClassVar[str]
    # SQLAlchemy's name for the driver, the module that it needs, and the extra that installs it.
    driver: ClassVar[str]
    requires: ClassVar[tuple[str, str] | None] = None
    # Oxy's defaults for the fields of a login.
    login: ClassVar[dict[str, str]] = {}
    local: ClassVar[bool] = False
    has_dry_run: ClassVar[bool] = False

    def __init__(self, config: WarehouseConfig, files: ProjectFiles, url: URL | None) -> None:
        self.config = config
        self.files = files
        self.time_zone = files.defaults.time_zone
        self._import_driver()
        self.url = self.url_from_fields() if url is None else self.url_as_given(url)

    @classmethod
    def dialects(cls, url: URL | None) -> tuple[str, str]:
        return cls.dialect, cls.sqlglot_dialect

    def url_as_given(self, url: URL) -> URL:
        return url.set(drivername=self.driver)

    def url_from_fields(self) -> URL:
        return URL.create(
            self.driver,
            self.field("user"),
            self.secret("password"),
            self.field("host"),
            self.port(),
            self.field("database"),
        )

    def connect_args(self) -> dict[str, Any]:
        """Arguments for the driver that go beyond, or override, those of the URL."""
        return {}

    def connect(self) -> Any:
        kind: Any = self.url.get_dialect()
        driver = kind.import_dbapi()
        args, options = kind(dbapi=driver).create_connect_args(self.url)
        # Not through the dialect, which for Snowflake would send telemetry.
        return driver.connect(*args, **{**options, **self.connect_args()})

    @cached_property
    def pool(self) -> Pool:
        # `begin` and `end` take the place of SQLAlchemy's ping and rollback.
        return QueuePool(self.connect, max_overflow=-1, use_lifo=True, reset_on_return=None)

    def begin(self, session: Session) -> None:
        """Make the connection read-only, whatever was done on it before. Fails if it is dead."""

    def end(self, session: Session) -> None:
        """Undo whatever a query did. Fails if the connection is dead."""
        session.connection.rollback()

    def batches(self, session: Session, sql: str) -> Batches:
        """The result as it arrives; at least one table, so that the columns are known."""
        cursor = session.connection.cursor()
        if hasattr(cursor, "cancel"):
            session.cancel = cursor.cancel
        cursor.execute(sql)
        yield from batches_of(iter(cursor.fetchone, None), lambda: column_names(cursor))
        cursor.close()

    def explain(self, session: Session, sql: str) -> None:
        for _ in self.batches(session, f"EXPLAIN {sql}"):
            pass

    def estimate_bytes(self, session: Session, sql: str) -> int | None:
        """What a query would scan, for an engine that `has_dry_run`."""
        raise NotImplementedError

    def catalog(self, session: Session) -> Catalog:
        raise NotImplementedError

    def catalog_stamp(self, session: Session) -> object:
        """A cheap value that changes with any table's definition, where there is one."""
        return None

    def data_stamp(self) -> Hashable:
        """A value that changes with the data, where the server need not be asked for it."""
        return None

    def describe(self, error: Exception) -> str:
        """The server's own words."""
        return str(error).strip() or type(error).__name__

    def field(self, key: str) -> str | None:
        """A literal, else the variable that its `_var` twin names, else Oxy's default."""
        if literal := getattr(self.config, key):
            return str(literal)
        if not (variable := getattr(self.config, f"{key}_var", None)):
            return self.login.get(key)
        if value := self.files.secrets.get(variable):
            return value.strip()
        message = (
            f"Database `{self.config.name}` needs the variable {variable}. Set it in the "
            f"environment, or add the line {variable}=... to the project's .env file."
        )
        raise self.config.error(message, f"{key}_var")

    def secret(self, key: str) -> str | None:
        value = self.field(key)
        return value and self.files.secrets.hide(value)

    def required(self, key: str) -> str:
        if value := self.field(key):
            return value
        raise self.config.error(f"Database `{self.config.name}` needs `{key}`. Add it.")

    def port(self) -> int | None:
        port = self.field("port")
        if port and not (port.isdecimal() and 0 < int(port) < 2**16):
            raise self.config.error("`port` must be a number from 1 to 65535.", "port")
        return int(port) if port else None

    def _import_driver(self) -> None:
        if self.requires is None:
            return
        module, extra = self.requires
        try:
            importlib.import_module(module)
        except ImportError:
            message = (
                f"Database `{self.config.name}` needs a driver that is not installed. "
                f"Run: pip install 'oxy-nb[{extra}]'"
            )
            raise self.config.error(message, "type", Unsupported) from None


def column_names(cursor: Any) -> list[str]:
    return [column[0] for column in cursor.description or ()]
