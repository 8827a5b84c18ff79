"""The literals in a tool call, and whether a text could be where they came from."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from decimal import Decimal
from typing import Any

from oxy_nb.llm.messages import ToolCall

Literal = str | Decimal

_QUERY = re.compile(r"\b(select|from|pivot|summarize|describe)\b", re.IGNORECASE)
_TOKEN = re.compile(
    r"""
      --[^\n]* | /\*.*?\*/ | "[^"]*"
    # Numbers that give the query its shape, and say nothing of the data.
    | \b(?:limit|offset|top|first|interval|by)\s+\d+(?:\s*,\s*\d+)*\b
    | \b(?:decimal|numeric|varchar)\s*\([\d\s,]*\)
    | '(?P<string>(?:[^']|'')*)'
    | (?<![\w.])(?P<number>\d+(?:\.\d+)?)(?![\w.])
    """,
    re.IGNORECASE | re.VERBOSE | re.DOTALL,
)
_PLACES = re.compile(r"(\bround\s*\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*?),\s*\d\s*\)", re.I)
_UNITS = {"hour", "day", "week", "month", "quarter", "year"}
_PLAIN_NUMBER = re.compile(r"\d+(?:\.\d+)?")
_GROUPED_NUMBER = re.compile(r"\d{1,3}(?:,\d{3})+(?:\.\d+)?")
_MIDNIGHT = re.compile(r"[ t]00:00(:00)?$")


def literals_of(calls: Iterable[ToolCall]) -> set[Literal]:
    found: set[Literal] = set()
    for call in calls:
        for value in _values(call.arguments):
            found |= literals_in_sql(value) if _QUERY.search(value) else {_normal(value)}
            if " " in value and sql_of(call) is None:
                # Free text, such as the prompt of another agent: its names and numbers.
                found.update(map(_normal, re.findall(r"(?<= )[A-Z]\w+|\d+(?:\.\d+)?", value)))
    return found - {"", Decimal(0)}


def literals_in_sql(sql: str) -> set[Literal]:
    tokens = _TOKEN.finditer(_PLACES.sub(r"\1)", sql))
    return {_normal((t["string"] or t["number"] or "").replace("''", "'")) for t in tokens} - _UNITS


def sql_of(call: ToolCall) -> str | None:
    """The query that a call runs, if any, also one that is passed through `call_tool`."""
    arguments: Any = call.arguments
    while isinstance(arguments, Mapping):
        arguments = arguments.get("sql") or arguments.get("arguments") or arguments.get("args")
    return arguments if isinstance(arguments, str) and _QUERY.search(arguments) else None


def mentioned(literals: Iterable[Literal], text: str) -> set[Literal]:
    """Those that the text holds: as whole words, or as numbers that round to them."""
    text = text.casefold()
    written = _PLAIN_NUMBER.findall(text) + _GROUPED_NUMBER.findall(text)
    numbers = {Decimal(number.replace(",", "")) for number in written}

    def holds(literal: Literal) -> bool:
        if isinstance(literal, Decimal):
            return literal in numbers or any(_rounds_to(number, literal) for number in numbers)
        forms = {literal, json.dumps(literal)[1:-1], literal.replace('"', '""')}
        return any(
            form in text and re.search(rf"(?<![^\W_]){re.escape(form)}(?![^\W_t])", text)
            for form in forms
        )

    return set(filter(holds, literals))


def _rounds_to(number: Decimal, literal: Decimal) -> bool:
    places = -int(literal.as_tuple().exponent)
    # Any small whole number is near some figure by chance.
    return (places > 0 or literal >= 10) and abs(number - literal) < Decimal(10) ** -places


def _normal(value: str) -> Literal:
    value = _MIDNIGHT.sub("", value.strip(" %").casefold())
    if _PLAIN_NUMBER.fullmatch(value.removeprefix("-")):
        return Decimal(value.removeprefix("-"))
    return value if any(map(str.isalnum, value)) else ""


def _values(arguments: Any) -> Iterator[str]:
    if isinstance(arguments, Mapping):
        arguments = list(arguments.values())
    if isinstance(arguments, list | tuple):
        for item in arguments:
            yield from _values(item)
    elif arguments is not None and not isinstance(arguments, bool):
        yield str(arguments)
