"""Results as the plain values that JSON can hold."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Mapping
from datetime import date, time
from decimal import Decimal
from typing import Any


def plain(value: Any) -> Any:
    """A table becomes a list of rows, a chart its Vega-Lite form, and what is missing `None`."""
    if isinstance(value, str | int | None):
        return value
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, Decimal):
        # A number where that loses no digit.
        return plain(float(value)) if Decimal(repr(float(value))) == value else str(value)
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if dataclasses.is_dataclass(value):
        return {f.name: plain(getattr(value, f.name)) for f in dataclasses.fields(value)}
    if hasattr(value, "notna"):
        return plain(value.astype(object).where(value.notna(), None).to_dict("records"))
    for method in "tolist", "to_dict":
        if hasattr(value, method):
            return plain(getattr(value, method)())
    return str(value)
