"""What `share_with_model: schema` keeps from a model, besides the rows themselves."""

from __future__ import annotations

import re
from typing import Any

from oxy_nb.config.yaml_source import dump_yaml, parse_yaml

_DATA_IN_NAMES = re.compile(r"\bpivot|\b(read|sniff)_(csv|json|ndjson|xlsx)", re.IGNORECASE)
# One pattern, so that an apostrophe in a comment or a name opens no string.
_TOKEN = re.compile(
    r"(?P<comment>--[^\n]*|/\*.*?\*/)"
    r"|'(?P<string>(?:[^']|'')*)'|\$(?P<tag>\w*)\$(?P<dollars>.*?)\$(?P=tag)\$"
    r"|\"[^\"]*\"|`[^`]*`|\b(?:limit|offset|by)\s+\d+(?:\s*(?:asc|desc)?\s*,\s*\d+)*|[^\W\d]\w*"
    r"|(?P<number>\d[\w.]*)",
    re.IGNORECASE | re.DOTALL,
)
_UNITS = re.compile(r"(\d+ )?(year|quarter|month|week|day|hour|minute|second)s?|(%\w\W?)+", re.I)


def names_may_hold_values(sql: str) -> bool:
    """A pivot names its columns after cells, and so may a reader that is told to skip a header."""
    return bool(_DATA_IN_NAMES.search(sql))


def without_values(sql: str, said: str) -> str:
    """The SQL, less the values that the person has not `said`; empty if they cannot be found."""
    # Dialects disagree on whether a backslash keeps a string open.
    if "\\'" in sql or names_may_hold_values(sql):
        return ""

    def blotted(token: re.Match[str]) -> str:
        if token["comment"]:
            return " "
        if number := token["number"]:
            return number if re.search(rf"(?<![\d.]){re.escape(number)}(?!\d)", said) else "…"
        string = token["string"] or token["dollars"]
        if not string or _UNITS.fullmatch(string):
            return token[0]
        own = re.search(re.escape(string), said, re.IGNORECASE)
        return f"'{own[0]}'" if own else "'…'"

    return _TOKEN.sub(blotted, sql).strip()


def without_samples(text: str, path: str) -> str:
    """The YAML of a semantic model or a view, less its sample values."""

    def stripped(node: Any) -> Any:
        if isinstance(node, dict):
            return {k: stripped(v) for k, v in node.items() if k not in ("sample", "samples")}
        return [stripped(item) for item in node] if isinstance(node, list) else node

    return dump_yaml(stripped(parse_yaml(text, path)))
