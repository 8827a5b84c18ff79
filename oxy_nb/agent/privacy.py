"""What `share_with_model: schema` keeps from a model, besides the rows themselves."""

from __future__ import annotations

import re
from typing import Any

from oxy_nb.config.yaml_source import dump_yaml, parse_yaml

_DATA_IN_NAMES = re.compile(r"\bpivot|\b(read|sniff)_\w+\s*\(", re.IGNORECASE)
_STRING = re.compile(r"'((?:[^']|'')*)'")
_NUMBER = re.compile(r"(?<=[=<>])\s*-?\d[\d.]*")
_UNITS = re.compile(r"(\d+ )?(year|quarter|month|week|day|hour|minute|second)s?|(%\w\W?)+", re.I)


def names_may_hold_values(sql: str) -> bool:
    """A pivot names its columns after cells, and so may a reader that is told to skip a header."""
    return bool(_DATA_IN_NAMES.search(sql))


def without_values(sql: str, said: str) -> str:
    """The SQL, less the values that it compares with and that the person has not `said`."""

    def string(literal: re.Match[str]) -> str:
        if _UNITS.fullmatch(literal[1]):
            return literal[0]
        own = re.search(re.escape(literal[1]), said, re.IGNORECASE)
        return f"'{own[0]}'" if own else "'…'"

    sql = _STRING.sub(string, sql)
    return _NUMBER.sub(lambda number: number[0] if number[0].strip() in said else " …", sql)


def without_samples(text: str, path: str) -> str:
    """The YAML of a semantic model or a view, less its sample values."""

    def stripped(node: Any) -> Any:
        if isinstance(node, dict):
            return {k: stripped(v) for k, v in node.items() if k not in ("sample", "samples")}
        return [stripped(item) for item in node] if isinstance(node, list) else node

    return dump_yaml(stripped(parse_yaml(text, path)))
