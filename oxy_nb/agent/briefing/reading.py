"""The columns and conditions that a question's words stand for."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from oxy_nb.agent.briefing.catalog import Catalog, kind_of_type
from oxy_nb.agent.briefing.describe import literal
from oxy_nb.agent.briefing.focus import telling_words
from oxy_nb.agent.briefing.joins import Link, table_words
from oxy_nb.agent.briefing.values import Mention
from oxy_nb.agent.briefing.words import content_words, name_words, stem
from oxy_nb.data.schema import Column, Table

_OPERATORS = {
    ">=": ">=|at least",
    "<=": "<=|at most",
    ">": ">|above|over|(?:more|greater|higher) than",
    "<": "<|below|under|(?:less|fewer|lower) than",
}
_COMPARISON = re.compile(
    rf"(?:{'|'.join(f'({words})' for words in _OPERATORS.values())}) ?(\d+(?:\.\d+)?)(?![\w%]|,\d)"
)
_GRAINS = ("day", "week", "month", "quarter", "year")
_NEGATION = re.compile(r"\b(not|no|non|never|without|except|excluding|outside|other than)\b|n't")


@dataclass(frozen=True)
class Field:
    table: Table
    column: Column
    # The unit to which a date is cut, such as `month`.
    grain: str = ""

    @property
    def words(self) -> tuple[str, ...]:
        return name_words(self.column.name)

    @property
    def is_number(self) -> bool:
        is_label = "".join(self.words).endswith(("id", "key", "year"))
        return kind_of_type(self.column.type) in ("integer", "number") and not is_label


@dataclass(frozen=True)
class Condition:
    field: Field
    # An operator and a value.
    test: str


class Reading:
    def __init__(
        self,
        question: str,
        tables: Sequence[Table],
        links: Sequence[Link],
        values: Sequence[Mention],
        catalog: Catalog,
    ) -> None:
        self._catalog = catalog
        self.text, self.tables, self._values = question.lower(), tables, values
        self._asked = _stems(self.text)
        self.fields = [Field(table, column) for table in tables for column in table.columns]
        self._referring = {(link.table, name) for link in links for name in link.columns}

    def is_measure(self, field: Field) -> bool:
        return field.is_number and (field.table.name, field.column.name) not in self._referring

    @cached_property
    def named(self) -> list[Field]:
        """The columns whose every telling word is in the question, in the question's order."""
        asked, found = self._asked, dict[frozenset[str], Field]()
        for field in self.fields:
            words = frozenset(telling_words(field.table, field.column, set(asked), self._catalog))
            if (
                words
                and words.issubset(asked)
                and (field.table.name, field.column.name) not in self._referring
            ):
                found.setdefault(words, field)
        widest = [words for words in found if not any(words < other for other in found)]
        return [found[words] for words in sorted(widest, key=lambda w: min(map(asked.index, w)))]

    @cached_property
    def conditions(self) -> list[Condition]:
        """In the question's order; none if it holds a negation, whose reach we cannot tell."""
        if _NEGATION.search(self.text):
            return []
        placed: dict[int, Condition] = {}
        for field in self.fields:
            for mention in self._values:
                if mention.table is field.table and mention.column == field.column.name:
                    # A word's singular may differ from what was typed in its last letter.
                    typed = r"\w*\W+".join(re.escape(word[:-1] or word) for word in mention.said)
                    place = at.start() if (at := re.search(typed, self.text)) else -1
                    placed.setdefault(place, Condition(field, f"= {literal(mention.value)}"))
        for found in _COMPARISON.finditer(self.text):
            near = _stems(self.text[: found.start()])[-3:] + _stems(self.text[found.end() :])[:1]
            fields = [f for f in self.named if f.is_number and set(map(stem, f.words)) & set(near)]
            if fields:
                operator = next(
                    o for o, words in zip(_OPERATORS, found.groups(), strict=False) if words
                )
                placed[found.start()] = Condition(fields[-1], f"{operator} {found[5]}")
        for field in self.named:
            if kind_of_type(field.column.type) == "boolean":
                placed[len(self.text) + len(placed)] = Condition(field, "IS TRUE")
        years = [f for f in self.fields if f.words == ("year",)]
        if years and (
            year := re.search(r"\bin (?:the year )?((?:19|20)\d\d)\b(?!,| (and|or))", self.text)
        ):
            placed[year.start()] = Condition(years[0], f"= {year[1]}")
        return [placed[place] for place in sorted(placed)]

    @cached_property
    def things(self) -> list[Table]:
        """The tables that the question names, in its order."""
        named = {tuple(map(stem, table_words(table))): table for table in self.tables}
        return list(dict.fromkeys(named[word,] for word in self._asked if (word,) in named))

    def subject(self, phrase: str) -> Field | None:
        """The column that labels the thing with which a phrase begins."""
        words = _stems(phrase)
        for place, word in enumerate(words):
            if word in ("name", "id"):
                continue
            pair = words[place : place + 2]
            labels = [f for f in self.fields if not f.is_number and word in map(stem, f.words)]
            if exact := [field for field in labels if list(map(stem, field.words)) == pair]:
                return exact[0]
            for table in self.things:
                if stem(table_words(table)[0]) == word:
                    if pair[1:] == ["id"]:
                        return key_of(table)
                    # "Each product category" is a category, and not a product.
                    own = [f for f in self.named if f.table is table and not f.is_number]
                    compound = re.compile(rf"{re.escape(word[:-1])}\w* (\w+)").search(phrase)
                    after = _stems(compound[1]) if compound else None
                    return next(
                        (f for f in own if list(map(stem, f.words)) == after), label_of(table)
                    )
            labels += [f for f in self.named if word in map(stem, f.words) and phrase != self.text]
            if labels:
                return min(labels, key=lambda field: len(field.words))
            grain = next((grain for grain in _GRAINS if stem(grain) == word), "")
            dates = [f for f in self.fields if kind_of_type(f.column.type) == "date"]
            if grain and dates and self._catalog.schema.sqlglot_dialect in ("duckdb", "postgres"):
                nearest = max(dates, key=lambda f: len(set(map(stem, f.words)) & set(self._asked)))
                return replace(nearest, grain=grain)
        return None


def _stems(text: str) -> list[str]:
    return [stem(word) for word in content_words(text)]


def label_of(table: Table) -> Field:
    """The column by which a person tells a table's rows apart."""
    own = table_words(table)
    usual = [(*own, "name"), ("name",), ("title",), own]

    def rank(column: Column) -> int:
        words = name_words(column.name)
        return usual.index(words) if words in usual else len(usual)

    return Field(table, min(table.columns, key=rank))


def key_of(table: Table) -> Field:
    own = "".join(table_words(table))
    usual = (*map(str.lower, table.primary_key), "id", f"{own}id", f"{own[:1]}id")
    keys = [
        c
        for name in usual
        for c in table.columns
        if name in (c.name.lower(), "".join(name_words(c.name)))
    ]
    return Field(table, keys[0]) if keys else label_of(table)
