"""A rough query from a question's words alone. It is never run: a model corrects and finishes it.

A small model that starts from nothing leaves out labels, groups and joins. Given these, it adds
the order, the limit and the conditions well.
"""

from __future__ import annotations

import re
from collections.abc import Sequence

from oxy_nb.agent.briefing.catalog import Catalog
from oxy_nb.agent.briefing.focus import Focus
from oxy_nb.agent.briefing.joins import Link
from oxy_nb.agent.briefing.reading import Condition, Field, Reading, key_of, label_of
from oxy_nb.agent.briefing.values import Mention
from oxy_nb.data.schema import Table

MAX_COLUMNS = 4
_GROUPS = [
    re.compile(rf"\b{lead} (?=((?:\w+ ?){{1,3}}))")
    for lead in ("each", "per", r"(?<!e[dn] )(?<!order )(?<!sort )(?<!results )(?<!them )by")
]
_COUNT = re.compile(r"\b(how many|(number|count) of)\b")
_TOP_COUNT = re.compile(r"\b(most|fewest|least|\w+est (number|count) of)\b")
_SUPERLATIVE = re.compile(r"\b(\w{3,}est|best|worst|most|least|top)\b")
_AVERAGE = re.compile(r"\b(average|mean)\b")
_TOTAL = re.compile(r"\b(total|sum)\b")
_EXTREME = re.compile(r"(what is the |what's the )?(?:(highest|maximum|max)|lowest|minimum|min) ")
_RATIO = re.compile(r"\b(ratio|share|proportion|fraction|percent|percentage)\b")


class Outline:
    def __init__(
        self,
        question: str,
        focus: Focus,
        links: Sequence[Link],
        values: Sequence[Mention],
        catalog: Catalog,
    ) -> None:
        self._reading = reading = Reading(question, focus.tables, links, values, catalog)
        self._focus, self._catalog, self._text = focus, catalog, reading.text
        self._where = list(reading.conditions)
        phrases = [phrase for pattern in _GROUPS for phrase in pattern.findall(self._text)]
        self._key = next(filter(None, map(reading.subject, phrases)), None)
        if self._key and reading.is_measure(self._key) and _SUPERLATIVE.search(self._text):
            # "Top customers by quantity" ranks by that number, and does not group by it.
            self._key = None
        compared = [self._key, *(condition.field for condition in self._where)]
        self._numbers = [f for f in reading.named if reading.is_measure(f) and f not in compared]
        self._first = reading.subject(self._text) or label_of(focus.tables[0])
        if self._numbers:
            # A table that only lends a word would repeat the rows that are added up.
            needed = [self._key or self._first, *reading.named, *filter(None, compared)]
            self._focus = focus.narrowed([field.table for field in needed])
        self.measure = self._ratio() if _RATIO.search(self._text) else self._aggregate()

    @property
    def measured(self) -> str | None:
        """The column of numbers that the question names first."""
        return self._numbers[0].column.name if self._numbers else None

    def sql(self) -> str:
        if self.measure.startswith("(SELECT"):
            return f"SELECT {self.measure}"
        selected = [*map(self._name, [self._key] if self._key else []), self.measure]
        distinct = "DISTINCT " * (not self.measure and self._is_repeated(self._first.table))
        sql = f"SELECT {distinct}{', '.join(selected if self.measure else self._columns())} "
        sql += self._focus.from_clause(self._catalog)
        if self._where:
            repeats = len({c.field for c in self._where if c.test[0] == "="}) < sum(
                c.test[0] == "=" for c in self._where
            )
            joiner = " OR " if repeats or " or " in self._text else " AND "
            sql += f" WHERE {joiner.join(map(self._test, self._where))}"
        return f"{sql} GROUP BY {self._name(self._key)}" if self.measure and self._key else sql

    def _columns(self) -> list[str]:
        first, fields = self._key or self._first, list(self._reading.named)
        if _RATIO.search(self._text) and len(self._numbers) == 2:
            return [self._name(first), " / ".join(map(self._name, self._numbers))]
        if not self._numbers and _SUPERLATIVE.search(self._text):
            own = [f for f in self._reading.fields if f.table is first.table]
            fields += [field for field in own if self._reading.is_measure(field)][:2]
        return list(dict.fromkeys(map(self._name, [first, *fields])))[:MAX_COLUMNS]

    def _aggregate(self) -> str:
        text, number = self._text, next(iter(self._numbers), None)
        if number and (average := _AVERAGE.search(text) or _TOTAL.search(text)):
            return f"{'AVG' if average.re is _AVERAGE else 'SUM'}({self._name(number)})"
        extreme, how_many = _EXTREME.match(text), re.match("how many ", text)
        if number and extreme and self._key and self._word_after(extreme.end()) == number:
            return f"{'MAX' if extreme[2] else 'MIN'}({self._name(number)})"
        if number and how_many and self._word_after(how_many.end()) in (None, number):
            return f"SUM({self._name(number)})"
        if number or _AVERAGE.search(text):
            return ""
        ranks = _TOP_COUNT.search(text) and self._things_besides(self._first)
        if ranks and not self._key:
            self._key = self._first
        if not (lead := _COUNT.search(text) or (ranks and _TOP_COUNT.search(text))):
            return ""
        thing = self._reading.subject(text[lead.end() :])
        if thing and thing == label_of(thing.table) and self._is_repeated(thing.table):
            return f"COUNT(DISTINCT {self._name(key_of(thing.table))})"
        return "COUNT(*)"

    def _word_after(self, place: int) -> Field | None:
        return self._reading.subject(self._text[place:].partition(" ")[0])

    def _is_repeated(self, table: Table) -> bool:
        return any(link.parent == table.name for link in self._focus.links)

    def _ratio(self) -> str:
        things = self._things_besides(self._key)
        factor = "100 * " if "percent" in self._text else ""
        if len(self._numbers) > 1:
            return ""
        if self._where:
            part = self._where.pop(0)
            others = (
                self._where if self._numbers else [c for c in self._where if c.field == part.field]
            )
            whole = next(iter(others), None)
            self._where = [condition for condition in self._where if condition is not whole]
            return f"{factor}{self._amount(part)} / {self._amount(whole)}"
        if len(things) < 2 or self._numbers:
            return ""
        if not self._key:
            return " / ".join(f"(SELECT COUNT(*) FROM {table.sql_name})" for table in things[:2])
        return " / ".join(f"COUNT(DISTINCT {self._name(key_of(table))})" for table in things[:2])

    def _things_besides(self, field: Field | None) -> list[Table]:
        return [t for t in self._reading.things if field not in (label_of(t), key_of(t))]

    def _amount(self, condition: Condition | None) -> str:
        function, value = ("SUM", self._name(self._numbers[0])) if self._numbers else ("COUNT", "")
        if condition is None:
            return f"{function}({value or '*'})"
        return f"{function}(CASE WHEN {self._test(condition)} THEN {value or 1} END)"

    def _test(self, condition: Condition) -> str:
        return f"{self._name(condition.field)} {condition.test}"

    def _name(self, field: Field) -> str:
        column = self._catalog.quoted(field.column.name)
        name = f"{field.table.sql_name}.{column}" if len(self._focus.tables) > 1 else column
        return f"date_trunc('{field.grain}', {name})" if field.grain else name
