"""The `defaults` of `config.yml`: the settings of a project."""

from __future__ import annotations

from datetime import date, datetime
from typing import Literal
from zoneinfo import ZoneInfo

from pydantic import ByteSize, PositiveFloat, PositiveInt, field_validator

from oxy_nb.config.section import Section
from oxy_nb.config.tools import ToolRouting

Weekday = Literal["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]


class Defaults(Section):
    database: str | None = None
    agent: str | None = None
    share_with_model: Literal["rows", "schema"] = "rows"
    recordings: str | None = None
    tool_routing: ToolRouting | None = None

    time_zone: str = "UTC"
    week_start: Weekday = "monday"
    today: date | None = None

    query_timeout: PositiveFloat = 300
    model_timeout: PositiveFloat = 300
    tool_timeout: PositiveFloat = 120
    max_rows: PositiveInt = 10_000_000
    max_result_size: ByteSize = ByteSize(2 * 2**30)
    memory_limit: ByteSize = ByteSize(4 * 2**30)
    # Characters of schema in a prompt. A larger schema is cut to the tables that matter.
    schema_budget: PositiveInt = 8000

    @field_validator("time_zone")
    @classmethod
    def _known_zone(cls, name: str) -> str:
        try:
            ZoneInfo(name)
        except (KeyError, ValueError, OSError):
            raise ValueError(f"`{name}` is no time zone; use a name like Europe/Berlin") from None
        return name

    def current_date(self) -> date:
        return self.today or datetime.now(ZoneInfo(self.time_zone)).date()
