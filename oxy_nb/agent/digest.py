"""A hash of results, by which replay knows whether they have changed."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd

# A parallel sum of floats differs in its last bits from run to run.
_SIGNIFICANT_BITS = 36


def digest_of(values: Iterable[Any], sql: str | None) -> str:
    digest = hashlib.sha256()
    for value in values:
        if hasattr(value, "columns"):
            rows = _row_hashes(value)
            if not (sql and _order_adds_information(sql, value)):
                rows.sort()
            digest.update(repr(list(map(str, value.columns))).encode() + rows.tobytes())
        else:
            digest.update(repr(str(value)).encode())
    return digest.hexdigest()


def _row_hashes(df: pd.DataFrame) -> np.ndarray:
    import numpy as np
    import pandas as pd

    hashes = np.zeros(len(df), dtype=np.uint64)
    for _, column in df.items():
        if column.dtype.kind == "f":
            fraction, exponent = np.frexp(column.to_numpy(dtype=float, na_value=np.nan))
            cells = np.ldexp(np.round(fraction * 2.0**_SIGNIFICANT_BITS), exponent) + 0.0
        elif column.dtype.kind in "iubM" and not column.hasnans:
            cells = column.to_numpy()
        else:
            cells = column.to_numpy(dtype=object)
        if cells.dtype == object:
            cells = np.array([repr(cell) for cell in cells], dtype=object)
        hashes = hashes * np.uint64(1_000_003) + pd.util.hash_array(cells, categorize=False)
    return hashes


def _order_adds_information(sql: str, df: pd.DataFrame) -> bool:
    """Sorted by its own columns, the same rows can only come in another order where they tie."""
    import sqlglot
    from sqlglot import exp

    if len(df) < 2 or "order" not in sql.lower():
        return False
    try:
        query = sqlglot.parse_one(sql, "duckdb")
    except (sqlglot.errors.SqlglotError, RecursionError):
        return True
    if not (order := query.args.get("order")):
        return False
    names = {str(name).lower() for name in df.columns}
    selected = [select.unalias() for select in getattr(query, "selects", [])]
    return not all(
        isinstance(key, exp.Literal | exp.Var) or key in selected or key.name.lower() in names
        for key in (ordered.this for ordered in order.expressions)
    )
