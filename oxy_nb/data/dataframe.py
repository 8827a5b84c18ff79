"""A result as a DataFrame that loses no digit and is still ordinary pandas."""

from __future__ import annotations

from collections import Counter
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

# A float keeps this many decimal digits, and powers of ten up to the second figure.
FLOAT_DIGITS = 15
_EXACT_POWER = 22


def to_dataframe(table: pa.Table) -> pd.DataFrame:
    """Integers stay integers, with NULLs too. Decimals become floats only if no digit changes."""
    columns = zip(unique_names(table.column_names), table.columns, strict=True)
    return pd.DataFrame({name: _column(column) for name, column in columns})


def unique_names(names: list[str], fold: bool = False) -> list[str]:
    """Repeats get a suffix, `id` and `id_1`. With `fold`, names that differ in case are repeats."""
    key = str.lower if fold else str
    taken, seen, unique = set(map(key, names)), Counter[str](), []
    for name in names:
        chosen = name
        while seen[key(name)] and key(chosen) in taken:
            chosen = f"{name}_{seen[key(name)]}"
            seen[key(name)] += 1
        seen[key(name)] = seen[key(name)] or 1
        taken.add(key(chosen))
        unique.append(chosen)
    return unique


def _column(column: pa.ChunkedArray) -> Any:
    try:
        return _series(column)
    except (ValueError, OverflowError):
        # Python has no 24:00:00, and no year after 9999.
        cells = (column.slice(row, 1).combine_chunks() for row in range(len(column)))
        return pd.Series([_cell(cell) for cell in cells], dtype=object)


def _cell(cell: pa.Array) -> Any:
    try:
        return cell[0].as_py()
    except (ValueError, OverflowError):
        return " ".join(cell.to_string()[1:-1].split())


def _series(column: pa.ChunkedArray) -> Any:
    kind = column.type
    if pa.types.is_dictionary(kind):
        return _series(column.cast(kind.value_type))
    if pa.types.is_decimal(kind):
        return _decimals(column)
    if pa.types.is_integer(kind):
        return _integers(column)
    if pa.types.is_boolean(kind) and column.null_count:
        return column.to_pandas(types_mapper={kind: pd.BooleanDtype()}.get)
    if pa.types.is_interval(kind):
        return pd.Series([_interval(value) for value in column.to_pylist()])
    if pa.types.is_nested(kind):
        return pd.Series(column.to_pylist(), dtype=object)
    return column.to_pandas(date_as_object=False)


def _integers(column: pa.ChunkedArray) -> Any:
    # Narrow integers would overflow, unreported, in the user's own arithmetic.
    wide = column if column.type == pa.uint64() else column.cast(pa.int64())
    nullable = {pa.int64(): pd.Int64Dtype(), pa.uint64(): pd.UInt64Dtype()}
    return wide.to_pandas(types_mapper=nullable.get if column.null_count else None)


def _decimals(column: pa.ChunkedArray) -> Any:
    scale = column.type.scale
    bounds = pc.min_max(column).as_py().values()
    largest = max(Decimal(bound or 0).copy_abs() for bound in bounds)
    if scale == 0:
        if largest < 2**63:
            return _integers(column.cast(pa.int64()))
        return pd.Series([v if v is None else int(v) for v in column.to_pylist()], dtype=object)
    # Warehouses pad to many places, so what counts is whether the later ones are all zero.
    places = min(scale, FLOAT_DIGITS - max(largest.adjusted() + 1, 0), _EXACT_POWER)
    if places >= 0:
        try:
            narrow = column.cast(pa.decimal128(FLOAT_DIGITS, places)).combine_chunks()
        except pa.ArrowInvalid:
            pass
        else:
            # One division of two exact floats rounds correctly, and Arrow's own cast does not.
            digits = narrow.view(pa.decimal128(FLOAT_DIGITS, 0)).cast(pa.int64())
            return pd.Series(np.divide(digits.to_numpy(zero_copy_only=False), 10.0**places))
    return pd.Series(column.to_pylist(), dtype=object)


def _interval(value: Any) -> Any:
    if value is None:
        return None
    if value.months:
        return pd.DateOffset(months=value.months, days=value.days, nanoseconds=value.nanoseconds)
    return pd.Timedelta(days=value.days, nanoseconds=value.nanoseconds)
