"""Tables, their notes and their joins, as a model reads them."""

from __future__ import annotations

from collections.abc import Collection, Iterator

from oxy_nb.agent.briefing.catalog import Catalog, kind_of_type
from oxy_nb.agent.briefing.source import Source
from oxy_nb.agent.briefing.words import name_words
from oxy_nb.agent.excerpt import cut
from oxy_nb.data.schema import Column, Table

MAX_LISTED_VALUES = 6
MIN_ROWS_PER_VALUE = 3
MAX_LISTED_CHARACTERS = 100
MAX_NOTE_CHARACTERS = 400
MAX_TYPE_CHARACTERS = 200


def ddl(table: Table, catalog: Catalog, limit: int = 10**9, asked: Collection[str] = ()) -> str:
    """A table too wide for `limit` keeps its first column and those that hold `asked` words."""
    lines = {column: _definition(column, catalog) for column in table.columns}
    whole = f"CREATE TABLE {table.sql_name} ({', '.join(lines.values())});"
    if len(whole) <= limit:
        return whole

    def need(column: Column) -> int:
        words = name_words(column.name)
        is_key = column is table.columns[0] or words[-1:] in (("id",), ("key",))
        return 2 * sum(word in asked for word in words) + is_key

    kept, room = set(), limit - len(table.sql_name) - 50
    for column in sorted(table.columns, key=need, reverse=True):
        if (room := room - len(lines[column]) - 2) >= 0:
            kept.add(column)
    shown = ", ".join(line for column, line in lines.items() if column in kept)
    return f"CREATE TABLE {table.sql_name} ({shown}); -- and {len(lines) - len(kept)} more columns"


def _definition(column: Column, catalog: Catalog) -> str:
    return f"{catalog.quoted(column.name)} {cut(column.type, MAX_TYPE_CHARACTERS)}"


def notes(table: Table, source: Source, printed: str = "") -> Iterator[str]:
    """A line for each thing that is known of a table and is not in `printed` already."""
    known = source.catalog.notes[table.name]
    if known.description not in printed:
        yield f"-- {table.sql_name}: {cut(known.description, 2 * MAX_NOTE_CHARACTERS)}"
    for column in table.columns:
        text = known.columns.get(column.name.lower(), "")
        text = "" if text.partition("; also called")[0] in printed else text
        parts = [cut(text, MAX_NOTE_CHARACTERS), _samples(table, column, source, printed)]
        if line := "; ".join(filter(None, parts)):
            yield f"-- {table.sql_name}.{source.catalog.quoted(column.name)}: {line}"
    for measure in known.measures:
        if measure.sql not in printed:
            about = f" ({measure.description})" if measure.description else ""
            formula = " ".join(measure.sql.split())
            yield f"-- {measure.name} = {formula} FROM {table.sql_name}{about}"


def _samples(table: Table, column: Column, source: Source, printed: str) -> str:
    samples = source.catalog.notes[table.name].samples.get(column.name.lower(), [])
    if source.private or kind_of_type(column.type) != "text" or all(s in printed for s in samples):
        return ""
    return cut(
        f"such as {', '.join(map(literal, samples[:MAX_LISTED_VALUES]))}", MAX_NOTE_CHARACTERS
    )


def categories(table: Table, source: Source) -> Iterator[str]:
    """The values of each column that holds only a few, which no semantic model lists."""
    written = source.catalog.notes[table.name].samples
    for name, sample in () if source.private else source.sample(table).items():
        values = sample.texts
        few = 1 < len(values) == len(sample.values) <= MAX_LISTED_VALUES
        if few and MIN_ROWS_PER_VALUE * len(values) <= sample.count and name.lower() not in written:
            text = ", ".join(map(literal, values))
            if len(text) <= MAX_LISTED_CHARACTERS:
                yield f"{table.sql_name}.{source.catalog.quoted(name)} holds {text}"


def literal(value: str) -> str:
    return "'" + value.replace("'", "''") + "'"
