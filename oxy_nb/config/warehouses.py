"""A database that is reached through SQLAlchemy."""

from __future__ import annotations

from typing import Any

from pydantic import Field

from oxy_nb.config.section import Section


class WarehouseConfig(Section):
    name: str
    # Any string, so that a type that we lack fails only the run that needs it.
    type: str
    url: str | None = Field(None, repr=False)
    url_var: str | None = None
    password: str | None = Field(None, repr=False)
    password_var: str | None = None
    filters: Any = None
    dry_run_limit: int | None = None
