"""Strings that a query compares a column with, against those that the column holds."""

from __future__ import annotations

import difflib
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass

from sqlglot import exp

from oxy_nb.agent.briefing.catalog import kind_of_type
from oxy_nb.agent.briefing.describe import literal
from oxy_nb.agent.briefing.samples import ColumnSample
from oxy_nb.agent.repair.draft import Draft, Scope
from oxy_nb.data.schema import Column, Table

MAX_SHOWN = 8
MAX_COMPARISONS = 20


@dataclass(frozen=True)
class _Comparison:
    scope: Scope
    node: exp.Column
    string: exp.Literal
    table: Table
    column: Column
    sample: ColumnSample

    @property
    def name(self) -> str:
        return f"{self.table.name}.{self.column.name}"


def _comparisons(draft: Draft) -> Iterator[_Comparison]:
    """Those whose string is not among the column's first rows."""
    for scope in draft.scopes():
        for string in scope.own(exp.Literal)[: MAX_COMPARISONS * 5]:
            parent = string.parent
            if not string.is_string or not isinstance(parent, exp.EQ | exp.NEQ | exp.In):
                continue
            node = parent.expression if parent.this is string else parent.this
            found = scope.resolve(node) if node else None
            if found and kind_of_type(found[2].type) == "text" and isinstance(string, exp.Literal):
                sample = draft.source.sample(found[1]).get(found[2].name)
                if sample and string.name not in sample.as_set and string.name.strip():
                    yield _Comparison(scope, node, string, found[1], found[2], sample)


def mend_spelling(draft: Draft, thorough: bool) -> None:
    """Replace a string that no row has by the only stored one that differs just in case or accents.

    A large table is searched if its first rows suggest it, or if we are to be `thorough`.
    """
    for comparison in list(_comparisons(draft))[:MAX_COMPARISONS]:
        written, sample = comparison.string.name, comparison.sample
        folded = _folded(written)
        stored = [value for value in sample.texts if _folded(value) == folded]
        if not sample.complete and (stored or thorough):
            stored = _stored_like(comparison, [written, *stored], draft)
        if len(stored) == 1 and stored != [written]:
            comparison.string.replace(exp.Literal.string(stored[0]))
            draft.changed(f"{comparison.name} holds {literal(stored[0])}, not {literal(written)}.")


def _folded(text: str) -> str:
    if not text.isascii():
        text = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text))
    return text.casefold().strip()


def _stored_like(comparison: _Comparison, spellings: list[str], draft: Draft) -> list[str]:
    column = exp.Column(this=draft.identifier(comparison.column.name))

    def plain(node: exp.Expr) -> exp.Expr:
        return exp.Lower(this=exp.Trim(this=exp.cast(node.copy(), "TEXT")))

    wanted = plain(column).isin(*(plain(exp.Literal.string(text)) for text in spellings))
    query = exp.select(column).distinct().from_(draft.table_node(comparison.table)).where(wanted)
    return sorted(str(value) for (value,) in draft.source.probe(query.limit(9).sql(draft.dialect)))


def explain_nothing(draft: Draft) -> None:
    """Say what is stored where a string matches no row, and guess at what was meant."""
    for comparison in list(_comparisons(draft))[:MAX_COMPARISONS]:
        written, sample = comparison.string.name, comparison.sample
        if not sample.complete and written in _stored_like(comparison, [written], draft):
            continue
        near = _near(written, sample.texts)
        reason = f"No row has {comparison.name} = {literal(written)}."
        if other := _other_column(comparison):
            reason += f" That value is in {other[0]}."
            comparison.node.replace(other[1])
            comparison.string.replace(exp.Literal.string(other[2]))
        elif shown := near or sample.texts[:MAX_SHOWN]:
            reason += f" Stored values include {', '.join(map(literal, shown))}."
            if len(near) == 1:
                comparison.string.replace(exp.Literal.string(near[0]))
        draft.changed(reason)


def _near(written: str, values: list[str]) -> list[str]:
    folded = {value: _folded(value) for value in values}
    wanted = _folded(written)
    same = [value for value in values if folded[value] == wanted]
    within = [
        value
        for value in values
        if f" {wanted} " in f" {folded[value]} " or f" {folded[value]} " in f" {wanted} "
    ]
    close = set(difflib.get_close_matches(wanted, folded.values(), 3, 0.8))
    return (same or within or [value for value in values if folded[value] in close])[:MAX_SHOWN]


def _other_column(comparison: _Comparison) -> tuple[str, exp.Column, str] | None:
    """The first column of the query's tables that does hold the string."""
    draft, wanted = comparison.scope.draft, _folded(comparison.string.name)
    for item in comparison.scope.inputs:
        for name, sample in draft.source.sample(item.table).items() if item.table else ():
            if item.table and sample is not comparison.sample and wanted in sample.lines:
                for value in sample.texts:
                    if _folded(value) == wanted:
                        return f"{item.table.name}.{name}", draft.column(item, name), value
    return None
