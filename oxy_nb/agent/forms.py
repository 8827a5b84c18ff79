"""The forms in which a small model writes a query, other than the one it was asked for."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from typing import Any

from oxy_nb.llm.messages import ToolCall

_FENCED = re.compile(r"```[ \t]*(?:\w*sql\w*|duckdb)?\s*(.*?)(?:```|\Z)", re.DOTALL | re.IGNORECASE)
_QUERY = re.compile(r"select\s|with\s+(recursive\s+)?\S+\s+as\s*\(", re.IGNORECASE)
_BARE_QUERY = re.compile(
    r"(?:^|:)[ \t]*`?((?:SELECT|WITH)\s.*?\bFROM\b.*?)(?:;|\n\n|`?\.?\s*\Z)", re.M | re.S
)
_QUOTED_QUERY = re.compile(r'"(?:sql|query)"\s*:\s*\[?\s*("(?:[^"\\]|\\.)*")', re.DOTALL)
_CALL_START = re.compile(r'\{\s*"name"\s*:')
_CALL_MARKUP = re.compile(r'<tool_call>.*?(?:</tool_call>|\Z)|\A\s*\[?\s*\{\s*"name"\s*:.*', re.S)
_WRAPPERS = {"[": "]", "{": "}", "<": ">", '"': '"', "'": "'", "`": "`"}
_decoder = json.JSONDecoder(strict=False)


def sql_argument(arguments: Mapping[str, Any]) -> str:
    """The query in a call's arguments, whatever it is named and wrapped in; or nothing."""
    value: Any = arguments
    while isinstance(value, Mapping | list) and value:
        if isinstance(value, Mapping):
            named = [value[key] for key in ("sql", "query") if value.get(key)]
            value = named[0] if named else max(value.values(), key=lambda item: len(str(item)))
        elif all(isinstance(item, str) for item in value):
            value = "\n".join(value)
        else:
            value = value[0]
    return _unwrapped(value) if isinstance(value, str) else ""


def _unwrapped(sql: str) -> str:
    sql = sql.strip()
    if sql.startswith("```") and (fenced := _FENCED.match(sql)):
        sql = fenced[1].strip()
    if sql.startswith("{") and (quoted := _QUOTED_QUERY.search(sql)):
        sql = _string(quoted[1])
    inner = sql.rstrip("; \n")
    while inner and _WRAPPERS.get(inner[0]) == inner[-1]:
        inner = inner[1:-1].strip().rstrip("; \n")
    return inner if inner != sql.rstrip("; \n") and _QUERY.match(inner) else sql


def call_in_text(text: str, sql_tool: str | None, call_id: str) -> ToolCall | None:
    """A call that was written out as JSON, if need be a broken one that still holds a query."""
    if not (markup := _CALL_MARKUP.search(text)):
        return None
    if start := _CALL_START.search(markup[0]):
        try:
            call, _ = _decoder.raw_decode(markup[0], start.start())
            arguments = call.get("arguments", call.get("parameters"))
            if isinstance(arguments, dict | str):
                return ToolCall(call_id, str(call["name"]), arguments)
        except (ValueError, RecursionError):
            pass
    if sql_tool and (quoted := _QUOTED_QUERY.search(markup[0])):
        return ToolCall(call_id, sql_tool, {"sql": _string(quoted[1])})
    return None


def sql_in_text(text: str) -> str | None:
    """A query that was shown instead of being run."""
    fenced = (block.strip() for block in _FENCED.findall(text))
    if sql := next((block for block in fenced if _QUERY.match(block)), None):
        return str(sql)
    bare = _BARE_QUERY.search(text)
    return bare[1] if bare else None


def is_broken_call(text: str) -> bool:
    return "<tool_call>" in text


def without_call_markup(text: str) -> str:
    return (_CALL_MARKUP.sub("", text) if is_broken_call(text) else text).strip()


def _string(quoted: str) -> str:
    try:
        return str(_decoder.decode(quoted))
    except ValueError:
        return quoted[1:-1].replace("\\'", "'").replace('\\"', '"').replace("\\n", "\n")
