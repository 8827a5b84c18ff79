"""JSON and JSON Lines, typed by DuckDB from the whole file."""

from __future__ import annotations

from oxy_nb.data.duck.catalog import columns_of
from oxy_nb.data.duck.quoting import exact_path, quoted, text
from oxy_nb.data.sheets.columns import Reading, Typing
from oxy_nb.data.sheets.delimited import as_utf8
from oxy_nb.data.sheets.grid import Job
from oxy_nb.data.sheets.layout import SAMPLE_ROWS
from oxy_nb.data.sheets.sheet import Note, Sheet
from oxy_nb.errors import DataError

MAX_OBJECT_BYTES = 256 * 2**20
# Read again as text: DuckDB takes `31-01-24` for 2031, and drops the offset of a time.
_DOUBTFUL = ("DATE", "TIMESTAMP", "VARCHAR", "JSON", "HUGEINT")


def read_records(job: Job) -> list[Sheet]:
    source, cursor = as_utf8(job), job.cursor
    size = min(max(source.stat().st_size, 2**20), MAX_OBJECT_BYTES)
    reader = f"read_json({exact_path(source)}, maximum_object_size={size}, hive_partitioning=false"
    found = columns_of(cursor, f"from {reader}, sample_size = -1)")
    _refuse_twin_keys([column.name for column in found], reader, job)
    doubtful = [c for c in found if c.type.startswith(_DOUBTFUL) and not c.type.endswith("]")]
    types = (f"{text(c.name)}: {text('VARCHAR' if c in doubtful else c.type)}" for c in found)
    # DuckDB gives a file of bare values the one column `json`.
    records = "false" if [column.name for column in found] == ["json"] else "true"
    cursor.execute(
        f"create temp table records({', '.join(f'c{i}' for i in range(len(found)))}) as "
        f"from {reader}, records = {records}, columns = {{{', '.join(types)}}})"
    )

    sources = [f"c{found.index(column)}" for column in doubtful]
    query = f"select {', '.join(sources) or 1} from records limit {SAMPLE_ROWS}"
    sample = cursor.execute(query).fetchall()
    readings = {
        column: Reading(
            column.name,
            source,
            [row[index] or "" for row in sample],
            only_dates=column.type not in ("JSON", "HUGEINT"),
        )
        for index, (column, source) in enumerate(zip(doubtful, sources, strict=True))
    }
    rows = "(select *, rowid + 1 as place from records)"
    typing = Typing(cursor, rows, job.file, job.settings, ",")
    typing.apply(list(readings.values()))

    parquet = f"{job.prefix}.parquet"
    selected = ", ".join(
        f"{readings[column].sql if column in readings else f'c{index}'} as {quoted(column.name)}"
        for index, column in enumerate(found)
    )
    copy = f"copy (select {selected} from records) to {text(parquet)} (format parquet)"
    (count,) = cursor.execute(copy).fetchall()[0]
    columns = columns_of(cursor, f"from read_parquet({exact_path(parquet)}, hive_partitioning=0)")
    is_nested = any(c.type.startswith(("STRUCT", "MAP")) or c.type.endswith("]") for c in columns)
    if count == 1 and is_nested:
        fact = "This file is one object, so its table has one row"
        typing.notes.append(Note(f"{fact}. Use `unnest` for the records inside it."))
    return [Sheet("", parquet, columns, count, tuple(typing.notes))]


def _refuse_twin_keys(names: list[str], reader: str, job: Job) -> None:
    """DuckDB renames `A` beside `a` to `A_1`, and no record has a value under that name."""
    folded = {name.lower() for name in names}
    if not any(name.lower().rpartition("_")[0] in folded for name in names):
        return
    objects = reader.replace("read_json(", "read_json_objects(", 1)
    twins = job.cursor.execute(
        f"select min(key), max(key) from (select unnest(json_keys(json)) as key from {objects})) "
        "group by lower(key) having min(key) != max(key)"
    ).fetchall()
    if twins:
        message = "The keys `{}` and `{}` differ only in case, which SQL ignores. Rename one."
        raise DataError(message.format(*twins[0]), job.file)
