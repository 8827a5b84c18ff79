"""Turns a rendered template into SQL, writing each value as its place requires."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping
from datetime import date, time
from functools import cached_property
from typing import Any

from sqlglot import exp

from oxy_nb.config.templates import show
from oxy_nb.data.binding.literals import NUMBER, is_list, literal, number, plain, string
from oxy_nb.data.binding.marks import Authored, Choice, Composed, Slot, Text
from oxy_nb.data.binding.positions import (
    TYPED_LITERALS,
    Position,
    compared_with,
    in_arithmetic,
    is_later_argument,
    position,
)
from oxy_nb.data.tokens import tokenize
from oxy_nb.errors import QueryError, UnsafeQuery

# The type of each column, by its name in lower case, in the tables that some SQL names.
ColumnTypes = Callable[[str], Mapping[str, str]]

_SLOT = re.compile(r"_oxy_slot_(\d+)_")
_PLAIN_NAME = re.compile(r"[^\W\d]\w*(\.[^\W\d]\w*)*")
_FILE_NAME_PART = re.compile(r"(?!.*\.\.)[\w .-]+")
_PART_OF_ONE_VALUE = re.compile(r"(?!.* - )[\w%/:.@ -]*")
# An author's default may be a word to compare with, `Spain`, or SQL, `current_date - 7`.
_LOOKS_LIKE_SQL = re.compile(
    r"""['(\[].*[')\]]\s*$ | (null|true|false)$ | current_(date|time)
    | (select|with|case)\s | (date|timestamp|interval)\s+['\d]
    | [\d\s,.]+,[\d\s.]+$ | .*(\w\( | :: | \|\| | \s[=<>*+]+\s | \n)""",
    re.IGNORECASE | re.DOTALL | re.VERBOSE,
)
_BACKSLASH_IN_LIKE = {"postgres", "redshift", "mysql", "bigquery", "clickhouse"}


class Binder:
    """Puts a word in place of each value, and asks the dialect's tokenizer where it landed."""

    def __init__(self, composed: Composed, dialect: str, columns: ColumnTypes) -> None:
        self.dialect, self._columns = dialect, columns
        self.values: list[Any] = []
        self.text = "".join(self._skeleton(composed))
        self.tokens = tokenize(self.text, dialect) if self.values else tokenize("", dialect)

    def _skeleton(self, composed: Composed) -> Iterator[str]:
        for piece in composed.pieces:
            if not isinstance(piece, Slot):
                yield piece
                continue
            value = _unwrapped(piece.value)
            if isinstance(value, Composed) and not _is_one_value(value):
                yield from self._skeleton(value)
            elif isinstance(value, Authored) and _is_sql_with_quotes(value):
                yield value
            else:
                self.values.append(plain(value))
                yield f"_oxy_slot_{len(self.values) - 1}_"

    @cached_property
    def columns(self) -> Mapping[str, str]:
        return self._columns(self._fill(self.text, _word))

    def sql(self) -> str:
        parts, done = [], 0
        for index, token in enumerate(self.tokens):
            if _SLOT.search(token.text):
                parts += [self._comments(self.text[done : token.start]), self._written(index)]
                done = token.end
        return "".join([*parts, self._comments(self.text[done:])])

    def _fill(self, text: str, write: Callable[[Any], str]) -> str:
        return _SLOT.sub(lambda slot: write(self.values[int(slot[1])]), text)

    def _comments(self, text: str) -> str:
        if not self.values:
            return text
        return self._fill(text, lambda value: re.sub(r"[^\w .,:-]", " ", show(value)) or " ")

    def _written(self, index: int) -> str:
        token = self.tokens[index]
        if token.kind == "string":
            return self._in_string(index)
        if token.kind == "name":
            is_label = self.tokens.at(index - 1).key == "as"
            name = self._fill(token.text, show if is_label else _name_part)
            return exp.to_identifier(name, quoted=True).sql(self.dialect or None)
        slot = _SLOT.fullmatch(token.text)
        if slot is None or self._touches_number(index):
            return self._fill(self.text[token.start : token.end], _name_part)
        return self._bare(self.values[int(slot[1])], index)

    def _touches_number(self, index: int) -> bool:
        before, token = self.tokens.at(index - 1), self.tokens[index]
        return before.kind == "number" and before.end == token.start

    def _in_string(self, index: int) -> str:
        token = self.tokens[index]
        if token.starts_table or token.opener.startswith("read_"):
            return string(self._fill(token.text, _file_name_part), self.dialect)
        if (slot := _SLOT.fullmatch(token.text)) and self.values[int(slot[1])] is None:
            return "NULL"
        is_pattern = self.tokens.at(index - 1).key in ("like", "ilike")
        if is_pattern and "%" in token.text and self.tokens.at(index + 1).key != "||":
            return self._pattern(index)
        national = self.text[token.start] in "Nn"
        return "N" * national + string(self._fill(token.text, _string_part), self.dialect)

    def _pattern(self, index: int) -> str:
        """Where the author wrote the wildcards, those in a value match only themselves."""
        token, clause = self.tokens[index], ""
        if self.tokens.at(index + 1).key == "escape":
            escape = self.tokens.at(index + 2).text
        elif self.dialect in _BACKSLASH_IN_LIKE:
            escape = "\\"
        else:
            escape = next((sign for sign in "!#^~|" if sign not in token.text), "\\")
            clause = f" ESCAPE {string(escape, self.dialect)}"
        special = re.compile(f"[%_{re.escape(escape)}]")
        text = self._fill(
            token.text, lambda value: special.sub(lambda m: escape + m[0], _string_part(value))
        )
        return string(text, self.dialect) + (clause if escape in text else "")

    def _bare(self, value: Any, index: int) -> str:
        if is_list(value):
            return self._list([plain(item) for item in value], index)
        if isinstance(value, date | time) and self.tokens.at(index - 1).key in TYPED_LITERALS:
            return string(str(value), self.dialect)
        if not isinstance(value, str):
            return literal(value, self.dialect)
        place = position(self.tokens, index)
        if NUMBER.fullmatch(value) and self._wants_number(value, index, place):
            return number(value)
        if isinstance(value, Authored) and _is_sql(value, place):
            return self._pasted(value)
        if place is Position.NAME or (place is Position.EITHER and self._is_column(value, index)):
            return self._name(value)
        return string(value, self.dialect)

    def _pasted(self, sql: str) -> str:
        # An open quote or comment would turn the values after it into SQL.
        tokenize(sql, self.dialect)
        return sql + "\n" * ("--" in sql or "#" in sql)

    def _list(self, items: list[Any], index: int) -> str:
        token, before = self.tokens[index], self.tokens.at(index - 1)
        if before.key != "in" and token.opener != "in":
            return literal(items, self.dialect)
        text = ", ".join(self._bare(item, index) for item in items)
        if not items:
            negated = self.tokens.at(index - (2 if before.key == "in" else 3)).key == "not"
            text = _no_rows(self.dialect) if negated else "NULL"
        return f"({text})" if before.key == "in" else text

    def _wants_number(self, value: str, index: int, place: Position) -> bool:
        """Loops and the command line give numbers as text."""
        if place in (Position.NUMBER, Position.NAME) or in_arithmetic(self.tokens, index):
            return True
        if self.tokens.at(index - 1).key in ("like", "ilike"):
            return False
        other = compared_with(self.tokens, index)
        if other.kind in ("word", "name") and (kind := self.columns.get(other.text.lower())):
            return not re.search(r"char|text|string|enum|date|time", kind, re.IGNORECASE)
        return other.kind != "string" and not isinstance(value, Text)

    def _is_column(self, value: str, index: int) -> bool:
        """Where either would parse, a value is a name only if it is one of the query's columns."""
        if isinstance(value, Authored | Choice | Composed):
            is_label = isinstance(value, Choice) and re.fullmatch(r"[\w ]+", value)
            words = [value] if is_label else [value, *re.findall(r"\w+", value)]
        elif _PLAIN_NAME.fullmatch(value) and not is_later_argument(self.tokens, index):
            words = [value.rpartition(".")[2]]
        else:
            return False
        # In `{{ column }} = {{ value }}`, the two may happen to be the same word.
        other_side = index + 2
        places = {position(self.tokens, i) for i in self._places_of(value) if i != other_side}
        if Position.NAME in places:
            return True
        if Position.VALUE in places:
            return False
        # A constant with no label is never meant, so the author's mistyped column must fail.
        unlabelled = self.tokens.at(index + 1).key in (",", "from")
        if isinstance(value, Authored) and unlabelled and self.tokens[index].clause == "select":
            return True
        aliases = {
            token.text.lower()
            for place, token in enumerate(self.tokens[:index])
            if self.tokens.at(place - 1).key == "as"
        }
        return any(word.lower() in aliases or word.lower() in self.columns for word in words)

    def _places_of(self, value: str) -> Iterator[int]:
        for index, token in enumerate(self.tokens):
            if any(self.values[int(slot)] is value for slot in _SLOT.findall(token.text)):
                yield index

    def _name(self, value: str) -> str:
        if isinstance(value, Composed):
            return "".join(_name_part(p.value) if isinstance(p, Slot) else p for p in value.pieces)
        if value and not isinstance(value, Authored | Choice) and not _PLAIN_NAME.fullmatch(value):
            raise _not_a_name(value)
        if not _PLAIN_NAME.fullmatch(value) and value.lower() in self.columns:
            return exp.to_identifier(value, quoted=True).sql(self.dialect or None)
        return self._pasted(value)


def _is_one_value(composed: Composed) -> bool:
    """True for `'%' ~ name ~ '%'` and `{{ year }}-01-01`, whose own text is no SQL."""
    own = "".join(piece for piece in composed.pieces if isinstance(piece, str))
    inner = [piece.value for piece in composed.pieces if isinstance(piece, Slot)]
    return (
        _PART_OF_ONE_VALUE.fullmatch(own) is not None
        and not re.search(r"\b(select|from|and|or|by|limit|in|like|as)\b", own, re.IGNORECASE)
        and all(not isinstance(value, Composed) or _is_one_value(value) for value in inner)
    )


def _unwrapped(value: Any) -> Any:
    """Rendered text that is one value is that value, and one with no value is the author's."""
    if not isinstance(value, Composed):
        return value
    if not any(isinstance(piece, Slot) for piece in value.pieces):
        return Authored(value)
    (first, *others) = value.pieces
    return _unwrapped(first.value) if isinstance(first, Slot) and not others else value


def _is_sql(text: Authored, place: Position) -> bool:
    if place is Position.EITHER and re.search(r"[=<>*,]|^\s*$", text):
        return True
    return place is Position.NAME or _LOOKS_LIKE_SQL.match(text.lstrip()) is not None


def _is_sql_with_quotes(text: str) -> bool:
    """True for the author's `a', 'b`, which closes the quote that it is printed in."""
    return re.search(r"'\s*,\s*'", text) is not None and "--" not in text


def _word(value: Any) -> str:
    """Enough of a value to find the table that it may name."""
    return text if re.fullmatch(r"[\w.]+", text := show(value)) else "x"


def _string_part(value: Any) -> str:
    if value is None:
        raise QueryError("A value that is part of a string in this SQL is missing (null).")
    return show(value)


def _name_part(value: Any) -> str:
    text = show(value)
    if not isinstance(value, Authored | Choice) and not re.fullmatch(r"\w+(\.\w+)*", text):
        raise _not_a_name(text)
    return text


def _file_name_part(value: Any) -> str:
    return text if _FILE_NAME_PART.fullmatch(text := show(value)) else _name_part(value)


def _no_rows(dialect: str) -> str:
    if dialect in ("postgres", "redshift"):
        raise QueryError("The list after NOT IN is empty. Put `{% if %}` around that condition.")
    return "SELECT NULL FROM (SELECT 1 AS one) AS one WHERE 1 = 0"


def _not_a_name(value: str) -> UnsafeQuery:
    return UnsafeQuery(
        f"The value {value[:60]!r} stands where SQL needs a name or keyword, and it is not a plain "
        "identifier. List it in its variable's `enum`, or write the SQL in the template."
    )
