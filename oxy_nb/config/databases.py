"""The `databases` of `config.yml`."""

from __future__ import annotations

from typing import Annotated, Any, Literal

from pydantic import Discriminator, Tag

from oxy_nb.config.duckdb import DuckDBConfig
from oxy_nb.config.warehouses import WarehouseConfig


def _kind(source: Any) -> Literal["duckdb", "warehouse"]:
    kind = source.get("type") if isinstance(source, dict) else getattr(source, "type", None)
    return "duckdb" if kind == "duckdb" else "warehouse"


DatabaseConfig = Annotated[
    Annotated[DuckDBConfig, Tag("duckdb")] | Annotated[WarehouseConfig, Tag("warehouse")],
    Discriminator(_kind),
]
