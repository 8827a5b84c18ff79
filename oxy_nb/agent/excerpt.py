"""An answer as a model may see it: within a budget, and without rows if they are private."""

from __future__ import annotations

import csv
import io
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from oxy_nb.agent.digest import digest_of
from oxy_nb.agent.privacy import names_may_hold_values, without_values
from oxy_nb.agent.tools.tool import ToolOutput
from oxy_nb.config.defaults import Defaults
from oxy_nb.results import Answer

if TYPE_CHECKING:
    import pandas as pd

MAX_ROWS = 100
MAX_CHARACTERS = 4000
MIN_CELL_CHARACTERS = 120
WITHHELD = "The reader sees the result, but its values are withheld from you. Do not guess them."


def for_model(answer: Answer, defaults: Defaults) -> ToolOutput:
    private = defaults.share_with_model == "schema"
    parts = _parts(answer)
    budget = MAX_CHARACTERS if len(parts) < 2 else max(2 * MAX_CHARACTERS // len(parts), 200)
    texts = [
        (f"{name}:\n" if name else "")
        + (_outline(value, answer) if private else _excerpt(value, budget))
        for name, value in parts
    ]
    text = cut("\n\n".join(texts), 3 * MAX_CHARACTERS)
    if private:
        return ToolOutput(f"{text}\n{WITHHELD}".strip(), answer)
    return ToolOutput(text, answer, digest_of([value for _, value in parts], answer.sql))


def cut(text: str, limit: int) -> str:
    if len(text) <= limit:
        return text
    return f"{text[:limit]}… [{len(text) - limit:,} more characters were cut]"


def _parts(answer: Answer) -> list[tuple[str, Any]]:
    if answer.outputs:
        return [part for name, value in answer.outputs.items() for part in _leaves(name, value)]
    parts: list[tuple[str, Any]] = [("", answer.text)] if answer.text else []
    return parts if answer.df is None else [*parts, ("", answer.df)]


def _leaves(name: str, value: Any) -> list[tuple[str, Any]]:
    if isinstance(value, list) and any(isinstance(item, Mapping) for item in value):
        value = dict(enumerate(value))
    if not isinstance(value, Mapping):
        return [(name, value)]
    return [leaf for key, item in value.items() for leaf in _leaves(f"{name}.{key}", item)]


def _outline(value: Any, answer: Answer) -> str:
    if not hasattr(value, "columns"):
        return "Some text."
    # Of a workflow's tables, only the last has its SQL here.
    sql = answer.sql if id(value) == id(answer.df) else None
    if sql is None or names_may_hold_values(sql):
        return f"A table of {_rows(len(value))}."
    # A column with no alias is named after its expression, values included.
    names = (without_values(n, "") if set(n) & set("'(") else n for n in map(str, value.columns))
    return f"A table of {_rows(len(value))}, with the columns {', '.join(names)}."


def _excerpt(value: Any, budget: int) -> str:
    return _table(value, budget) if hasattr(value, "columns") else cut(str(value), budget)


def _table(df: pd.DataFrame, budget: int) -> str:
    rows = df.head(MAX_ROWS).to_numpy(dtype=object).tolist()
    width = max(budget // max(len(rows) * len(df.columns), 1), MIN_CELL_CHARACTERS)
    lines = [cut(_line(list(df.columns), width), budget)]
    size = len(lines[0])
    for row in rows:
        line = cut(_line(row, width), budget)
        if (size := size + len(line) + 1) > budget and len(lines) > 1:
            break
        lines.append(line)
    if (shown := len(lines) - 1) < len(df):
        lines.append(
            f"Cut: these are only the first {shown} of {_rows(len(df))}. The reader sees them all. "
            "For a total or a count, use SQL."
        )
    elif not shown:
        lines.append("(no rows)")
    return "\n".join(lines)


def _line(cells: list[Any], width: int) -> str:
    text = io.StringIO()
    csv.writer(text).writerow(cut(_cell(cell), width) for cell in cells)
    return text.getvalue().removesuffix("\r\n")


def _cell(value: Any) -> str:
    import pandas as pd

    if pd.isna(value) is True:
        return "NULL"
    if isinstance(value, float):
        return f"{round(value, 4):.15g}" if abs(value) >= 1 else f"{value:.4g}"
    return str(value).removesuffix(" 00:00:00") if isinstance(value, pd.Timestamp) else str(value)


def _rows(count: int) -> str:
    return "1 row" if count == 1 else f"{count:,} rows"
