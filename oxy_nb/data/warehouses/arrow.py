"""A driver's rows as Arrow, with no value changed on the way."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from itertools import islice
from typing import Any

import pyarrow as pa
from dateutil.relativedelta import relativedelta

# Batches start small and grow, so that very wide rows meet the size limit before memory does.
FIRST_BATCH_ROWS = 64
MAX_BATCH_ROWS = 20_000
BATCH_BYTES = 8 * 2**20

_NATIVE = {bool, int, float, Decimal, str, bytes, date, datetime, time, list}
_NATIVE |= {timedelta, pa.MonthDayNano}
_DOES_NOT_FIT = (pa.ArrowException, OverflowError, TypeError, ValueError)


def batches_of(
    rows: Iterable[Sequence[Any]], names: Callable[[], Sequence[str]]
) -> Iterator[pa.Table]:
    """At least one table. `names` is called after the first rows, when a driver knows them."""
    rows, size = iter(rows), FIRST_BATCH_ROWS
    batch, columns = list(islice(rows, size)), list(names())
    if not batch:
        yield pa.table([pa.nulls(0) for _ in columns], columns)
    while batch:
        table = pa.table([_array(values) for values in zip(*batch, strict=True)], columns)
        yield table
        fitting = BATCH_BYTES * len(batch) // (table.nbytes + 1)
        size = max(1, min(size * 8, fitting, MAX_BATCH_ROWS))
        batch = list(islice(rows, size))


def combine(tables: Sequence[pa.Table], time_zone: str) -> pa.Table:
    """One table, though each batch's types came from its own values."""
    names = tables[0].column_names
    columns = [_column([table.column(i) for table in tables]) for i in range(len(names))]
    return pa.table([_in_zone(column, time_zone) for column in columns], names)


def _array(values: Sequence[Any]) -> pa.Array:
    kinds = set(map(type, values)) - {type(None)}
    if kinds == {time} and any(value and value.tzinfo for value in values):
        return _text(values)
    if kinds == {relativedelta}:
        return pa.array(values, pa.month_day_nano_interval())
    if kinds == {int, Decimal}:
        return _decimals(values)
    if (len(kinds) <= 1 and kinds <= _NATIVE) or kinds == {int, float}:
        try:
            # `from_pandas` lets a decimal NaN in, as a missing value.
            return pa.array(values, from_pandas=Decimal in kinds)
        except _DOES_NOT_FIT:
            if kinds == {int}:
                return _decimals(values)
    return _text(values)


def _decimals(values: Sequence[Any]) -> pa.Array:
    return _array([None if value is None else Decimal(value) for value in values])


def _text(values: Iterable[Any]) -> pa.Array:
    """For values that share no Arrow type."""
    return pa.array([None if value is None else _spell(value) for value in values], pa.string())


def _spell(value: Any) -> str:
    if isinstance(value, dict):
        value = {str(key): item for key, item in value.items()}
    if isinstance(value, dict | list | tuple):
        return json.dumps(value, default=str, ensure_ascii=False)
    return str(value)


def _column(parts: Sequence[pa.ChunkedArray]) -> pa.ChunkedArray:
    # Arrow widens a type exactly, but between two kinds of type it may round.
    if len({part.type.id for part in parts if part.type != pa.null()}) <= 1:
        with suppress(*_DOES_NOT_FIT):
            tables = [pa.table([part], ["values"]) for part in parts]
            return pa.concat_tables(tables, promote_options="permissive").column(0)
    return pa.chunked_array([_array([value for part in parts for value in part.to_pylist()])])


def _in_zone(column: pa.ChunkedArray, time_zone: str) -> pa.ChunkedArray:
    if pa.types.is_timestamp(column.type) and column.type.tz:
        return column.cast(pa.timestamp(column.type.unit, time_zone))
    return column
