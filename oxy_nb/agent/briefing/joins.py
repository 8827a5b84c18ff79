"""Join keys: declared, or inferred from names and checked against the data."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from oxy_nb.agent.briefing.catalog import Catalog, kind_of_type, short_name
from oxy_nb.agent.briefing.samples import ColumnSample, Sample
from oxy_nb.agent.briefing.words import name_words
from oxy_nb.data.schema import Column, Table

_KEY_WORDS = ("id", "key", "code", "no", "number", "sk", "uuid", "name")
_TABLE_PREFIXES = ("dim", "fact", "fct", "tbl", "stg", "raw")
# The share of a column's values that must be found in a key that only the values point to.
MIN_SHARE_BY_VALUES = 0.7
MIN_VALUES = 3


@dataclass(frozen=True)
class Link:
    """Many rows of `table` refer to one row of `parent`."""

    table: str
    columns: tuple[str, ...]
    parent: str
    referred: tuple[str, ...]

    def condition(self, catalog: Catalog) -> str:
        one, other = catalog.tables[self.table].sql_name, catalog.tables[self.parent].sql_name
        return " AND ".join(
            f"{one}.{catalog.quoted(column)} = {other}.{catalog.quoted(key)}"
            for column, key in zip(self.columns, self.referred, strict=True)
        )


class NamedLinks:
    """The links that the declarations and the names of a schema suggest, with no look at data."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog

    @cached_property
    def declared(self) -> list[Link]:
        return [
            Link(table.name, key.columns, key.table, key.referred)
            for table in self._catalog.schema.tables
            for key in table.foreign_keys
            if key.table in self._catalog.tables and len(key.columns) == len(key.referred)
        ]

    @cached_property
    def by_table(self) -> dict[str, list[Link]]:
        """The links that each table takes part in, at either end."""
        taken = {(link.table, name) for link in self.declared for name in link.columns}
        inferred = [
            link
            for table in self._catalog.schema.tables
            for column in table.columns
            if (table.name, column.name) not in taken and (link := self._link(table, column))
        ]
        found = defaultdict(list)
        for link in [*self.declared, *inferred]:
            for name in {link.table, link.parent}:
                found[name].append(link)
        return dict(found)

    @cached_property
    def _keys(self) -> dict[str, list[tuple[int, Table, Column]]]:
        """The keys that a column of each name may refer to, with how sure the name makes it."""
        keys = defaultdict(list)
        for table in self._catalog.schema.tables:
            for column in table.columns:
                for name, rank in _names_of_references(table, column):
                    keys[name].append((rank, table, column))
        return keys

    def _link(self, table: Table, column: Column) -> Link | None:
        kind, own = kind_of_type(column.type), _own_words(table, column)
        # `ship_to_customer_id` is a `customer_id`.
        for start in range(max(len(own) - 1, 1)):
            keys = [
                (rank + 0.1 * _distance(table, parent), parent, key)
                for rank, parent, key in self._keys.get("".join(own[start:]), [])
                if kind_of_type(key.type) == kind
            ]
            keys.sort(key=lambda found: found[0])
            if keys:
                rank, parent, key = keys[0]
                tied = len(keys) > 1 and keys[1][0] == rank
                if tied or (parent is table and (key is column or kind == "text")):
                    return None
                return Link(table.name, (column.name,), parent.name, (key.name,))
        return None


def _distance(table: Table, other: Table) -> float:
    """Of several `customers`, the one meant is in the same dataset or has the same prefix."""
    return 2 * (table.dataset != other.dataset) + (table_words(table)[:1] != table_words(other)[:1])


def table_words(table: Table) -> tuple[str, ...]:
    found = name_words(short_name(table))
    return found[1:] if len(found) > 1 and found[0] in _TABLE_PREFIXES else found


def _own_words(table: Table, column: Column) -> tuple[str, ...]:
    """Less a prefix that all of the table's columns have, as in `o_custkey`."""
    found = name_words(column.name)
    first, last = (name_words(table.columns[index].name) for index in (0, -1))
    short = len(found) > 1 and len(found[0]) <= 2 and len(table.columns) > 1
    return found[1:] if short and found[:1] == first[:1] == last[:1] else found


def _names_of_references(table: Table, column: Column) -> Iterator[tuple[str, int]]:
    """The names that other tables would give this column if it is its table's key. 0 is surest."""
    name, words = "".join(_own_words(table, column)), table_words(table)
    is_primary = table.primary_key == (column.name,)
    suffix = next((word for word in _KEY_WORDS if name.endswith(word)), "")
    if not words or not (suffix or is_primary) or kind_of_type(column.type) in ("other", "date"):
        return
    stem, whole = name.removesuffix(suffix), "".join(words)
    if stem in ("", whole):
        yield whole + suffix, 0
        yield whole, 3 if suffix == "name" else 2
        if len(words) > 1 and not stem:
            yield words[-1] + suffix, 2
    elif is_primary:
        yield name, 1
    elif stem == words[-1] and suffix != "name":
        yield name, 2
    elif whole.startswith(stem) or stem == "".join(word[0] for word in words):
        # An abbreviation, as in `cust_id` or `aid`. A longer name is that of a linking table.
        yield name, 3 + len(words)


def checked_links(
    tables: Sequence[Table], named: NamedLinks, sample: Callable[[Table], Sample]
) -> list[Link]:
    """The links among `tables`. Where there is no sample, the names are believed."""
    by_name = {table.name: table for table in tables}
    links = []
    for table in tables:
        for link in named.by_table.get(table.name, []):
            if link.table == table.name and link.parent in by_name:
                child = sample(table).get(link.columns[0])
                key = sample(by_name[link.parent]).get(link.referred[0])
                if not child or not key or link in named.declared or _could_join(child, key):
                    links.append(link)
    return links + list(_links_by_values(tables, links, sample))


def _could_join(child: ColumnSample, key: ColumnSample) -> bool:
    if not key.unique:
        return False
    return not (child.values and key.complete) or not child.as_set.isdisjoint(key.as_set)


def _links_by_values(
    tables: Sequence[Table], known: Iterable[Link], sample: Callable[[Table], Sample]
) -> Iterator[Link]:
    """Columns whose values lie in another table's key. Numbers must share its name as well."""
    taken = {(link.table, link.columns[0]) for link in known}
    referred = {(link.parent, link.referred[0]) for link in known}
    columns = [(t.name, name, found) for t in tables for name, found in sample(t).items()]
    keys = [key for key in columns if key[2].unique and key[2].values and key[:2] not in taken]
    for table, name, child in columns:
        if (table, name) in taken or (table, name) in referred or not child.values:
            continue
        is_text = isinstance(child.values[0], str) and not child.values[0].isdigit()
        # Shared words can be chance, so they only join a table that is otherwise alone.
        alone = not any(table == other for other, _ in taken | referred)
        by_values = alone and is_text and len(child.values) >= MIN_VALUES
        fits = [
            (
                _share(child, key),
                key_name.lower() == name.lower(),
                (parent, key_name) in referred,
                len(key.values),
                parent,
                key_name,
            )
            for parent, key_name, key in keys
            if parent != table
            and (by_values or (key_name.lower() == name.lower() and _is_key_name(name)))
        ]
        if fits and (best := max(fits))[0] >= MIN_SHARE_BY_VALUES:
            taken.add((table, name))
            referred.add(best[-2:])
            keys = [key for key in keys if key[:2] != (table, name)]
            yield Link(table, (name,), best[-2], (best[-1],))


def _is_key_name(name: str) -> bool:
    joined = "".join(name_words(name))
    return joined.endswith(_KEY_WORDS) and joined not in _KEY_WORDS


def _share(child: ColumnSample, key: ColumnSample) -> float:
    return len(child.as_set & key.as_set) / len(child.values)
