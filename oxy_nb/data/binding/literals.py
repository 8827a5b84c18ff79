"""Python values as the literals of a dialect."""

from __future__ import annotations

import math
import re
from collections.abc import Collection, Mapping
from datetime import date, datetime, time
from decimal import Decimal
from typing import Any

from sqlglot import exp

from oxy_nb.config.templates import show
from oxy_nb.errors import QueryError

NUMBER = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?")


def plain(value: Any) -> Any:
    """A cell of a DataFrame as the Python value that it stands for; a missing one is `None`."""
    if type(value).__name__ in ("NAType", "NaTType"):
        return None
    if type(value).__module__ == "numpy":
        is_moment = value.dtype.kind == "M"
        value = (value.astype("datetime64[us]") if is_moment else value).tolist()
    if isinstance(value, float | Decimal) and math.isnan(value):
        return None
    if isinstance(value, datetime) and value.tzinfo is None and value.time() == time.min:
        # pandas holds a DATE as midnight.
        return value.date()
    return value


def is_list(value: Any) -> bool:
    return isinstance(value, Collection) and not isinstance(value, str | bytes | Mapping)


def string(text: str, dialect: str) -> str:
    if "\0" in text:
        raise QueryError("A value holds a NUL character, which SQL text cannot carry.")
    return exp.Literal.string(text).sql(dialect or None)


def literal(value: Any, dialect: str) -> str:
    value = plain(value)
    if value is None or isinstance(value, bool):
        return "NULL" if value is None else str(value).upper()
    if isinstance(value, int | float | Decimal):
        if not isinstance(value, int) and math.isinf(value):
            return exp.cast(exp.Literal.string(float(value)), "DOUBLE").sql(dialect or None)
        return number(format(value, "f") if isinstance(value, Decimal) else repr(value))
    if isinstance(value, date | time):
        return _moment(value, dialect)
    if is_list(value):
        items = [exp.var(literal(item, dialect)) for item in value]
        return exp.Array(expressions=items).sql(dialect or None)
    return string(show(value), dialect)


def number(digits: str) -> str:
    # After a minus, a bare negative number would start a comment.
    return f"({digits})" if digits.startswith("-") else digits


def _moment(value: date | time, dialect: str) -> str:
    if dialect in ("sqlite", ""):
        return string(str(value), dialect)
    kind = "TIME" if isinstance(value, time) else "DATE"
    if isinstance(value, datetime):
        kind = "TIMESTAMPTZ" if value.tzinfo else "TIMESTAMP"
    return exp.cast(exp.Literal.string(str(value)), kind).sql(dialect)
