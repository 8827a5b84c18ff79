"""The frames of a run, as Arrow tables that DuckDB reads without losing anything."""

from __future__ import annotations

from collections.abc import Mapping
from datetime import datetime
from typing import Any
from weakref import WeakKeyDictionary

import pandas as pd
import pyarrow as pa

from oxy_nb.cancellation import Cancellation
from oxy_nb.data.dataframe import unique_names
from oxy_nb.errors import ProjectError
from oxy_nb.run import Run


class Frames:
    """Hashed by identity, so that it also stands for one version of its data."""

    def __init__(self, data: Mapping[str, Any]) -> None:
        self.data = data
        if len({str(name).lower() for name in data}) < len(data):
            names = ", ".join(map(str, data))
            raise ProjectError(f"SQL ignores case, so the frames {names} clash. Rename one.")
        self.tables = {str(name): _to_arrow(name, frame) for name, frame in data.items()}


_NO_FRAMES = Frames({})
# A run's cancellation lives exactly as long as the run, and a frame may change after it.
_of_run: WeakKeyDictionary[Cancellation, Frames] = WeakKeyDictionary()


def frames_of(run: Run) -> Frames:
    if not run.data:
        return _NO_FRAMES
    frames = _of_run.get(run.cancellation)
    if frames is None or frames.data is not run.data:
        frames = _of_run[run.cancellation] = Frames(run.data)
    return frames


def _to_arrow(name: str, frame: Any) -> pa.Table:
    if type(frame).__module__.startswith("polars"):
        frame = frame.collect() if hasattr(frame, "collect") else frame
        frame = (frame.to_frame() if hasattr(frame, "to_frame") else frame).to_arrow()
    if isinstance(frame, pd.Series):
        frame = frame.to_frame("value" if frame.name is None else frame.name)
        # The integers beside a lone column are its labels, as after `value_counts`.
        if frame.index.names == [None] and not frame.index.equals(pd.RangeIndex(len(frame))):
            frame = frame.rename_axis("index")
    if isinstance(frame, pd.DataFrame):
        names, columns = _pandas_columns(frame)
    elif hasattr(frame, "__arrow_c_stream__"):
        table = pa.table(frame)
        names, columns = table.column_names, table.columns
    else:
        raise ProjectError(
            f"`{name}` is a {type(frame).__name__}, and only a pandas, Polars or Arrow frame "
            "can be a table."
        )
    if not names:
        raise ProjectError(f"The frame `{name}` has no columns, so it cannot be a table.")
    names = [label or f"column{index}" for index, label in enumerate(names)]
    return pa.table([_readable(column) for column in columns], unique_names(names, fold=True))


def _pandas_columns(frame: pd.DataFrame) -> tuple[list[str], list[pa.Array]]:
    names = [_label(label) for label in frame.columns]
    columns = [column for _, column in frame.items()]
    for level in reversed(range(frame.index.nlevels)):
        index = frame.index.get_level_values(level)
        # Unnamed integers are only row numbers, as left by a filter or a sort.
        if index.name is None and frame.index.nlevels == 1 and index.dtype.kind in "iu":
            continue
        unnamed = "index" if frame.index.nlevels == 1 else f"level_{level}"
        name = unnamed if index.name is None else _label(index.name)
        column = pd.Series(index, index=frame.index)
        if name in names and column.equals(columns[names.index(name)]):
            continue
        names.insert(0, f"{name}_index" if name in names else name)
        columns.insert(0, column)
    return names, [_pandas_column(column) for column in columns]


def _label(label: Any) -> str:
    parts = label if isinstance(label, tuple) else (label,)
    return "_".join(str(part) for part in parts if part != "")


def _pandas_column(column: pd.Series) -> pa.Array:
    if isinstance(column.dtype, pd.CategoricalDtype):
        if isinstance(column.cat.categories, pd.IntervalIndex):
            column = column.cat.rename_categories(str)
        elif not pd.api.types.is_string_dtype(column.cat.categories):
            categories = _pandas_column(pd.Series(column.cat.categories))
            codes = column.cat.codes.to_numpy()
            return categories.take(pa.array(codes, mask=codes < 0))
    elif isinstance(column.dtype, pd.PeriodDtype):
        column = column.dt.start_time
    elif isinstance(column.dtype, pd.SparseDtype):
        column = column.sparse.to_dense()
    try:
        converted = pa.array(column, from_pandas=True)
    except (pa.ArrowException, OverflowError, TypeError):
        converted = None
    if converted is None or isinstance(converted.type, pa.ExtensionType):
        # Mixed objects, intervals and the like have no SQL type but text.
        cells = zip(column.tolist(), column.isna().tolist(), strict=True)
        return pa.array([None if missing else str(cell) for cell, missing in cells], pa.string())
    # Arrow goes by the first object, and would drop the time of a later one.
    is_dates = column.dtype == object and pa.types.is_date(converted.type)
    if is_dates and any(isinstance(cell, datetime) for cell in column.dropna()):
        return pa.array(pd.to_datetime(column), from_pandas=True)
    return converted


def _readable(column: Any) -> Any:
    if pa.types.is_float16(column.type):
        return column.cast(pa.float32())
    if pa.types.is_null(column.type):
        return column.cast(pa.string())
    return column
