"""A `type: duckdb` database."""

from __future__ import annotations

from typing import Any, Literal

from oxy_nb.config.section import Section


class DuckDBConfig(Section):
    inert = frozenset({"key_path", "schema_name", "data_path", "s3_secret_type"})

    name: str
    type: Literal["duckdb"]
    dataset: str | None = None
    path: str | None = None
    filters: Any = None
    dry_run_limit: int | None = None
