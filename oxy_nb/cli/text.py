"""Answers, decisions and tables as plain text."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from numbers import Number
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd

    from oxy_nb.results import Answer, Decision

ROWS_SHOWN = 50
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """Text in which no escape sequence from data or a model can steer the terminal."""
    return _CONTROL.sub("\ufffd", text.replace("\r\n", "\n"))


def table_text(rows: Sequence[Mapping[str, Any]]) -> str:
    return _grid(list(rows[0]), [list(row.values()) for row in rows])


def _grid(header: Sequence[str], rows: Sequence[Sequence[Any]]) -> str:
    columns = []
    for position, name in enumerate(header):
        values = [row[position] for row in rows]
        cells = [str(name), *("" if v is None else " ".join(str(v).split("\n")) for v in values)]
        numeric = all(isinstance(v, Number | None) and not isinstance(v, bool) for v in values)
        pad, width = str.rjust if numeric else str.ljust, max(map(len, cells))
        columns.append([pad(cell, width) for cell in cells])
    return "\n".join("  ".join(line).rstrip() for line in zip(*columns, strict=True))


def frame_text(df: pd.DataFrame) -> str:
    head = df.head(ROWS_SHOWN)
    cells = head.astype(object)
    for position, dtype in enumerate(head.dtypes):
        if dtype.kind == "M":
            cells.isetitem(position, head.iloc[:, position].astype(str))
    grid = _grid(list(df.columns), cells.where(head.notna(), None).to_numpy(object).tolist())
    if len(df) > ROWS_SHOWN:
        return f"{grid}\n(the first {ROWS_SHOWN} of {len(df):,} rows; --json gives all)"
    return grid if len(df) else f"{grid}\n(no rows)"


def answer_text(answer: Answer) -> str:
    parts = [answer.text.strip(), "" if answer.df is None else frame_text(answer.df)]
    if not answer.verified and any(step.kind == "model" for step in answer.steps):
        parts.append(answer.sql or "")
    route = answer.decision.route if answer.decision else None
    calls, cost = answer.usage.model_calls, answer.usage.cost
    facts = [
        "verified" if answer.verified else "not verified",
        "replayed" if answer.replayed else "",
        route or "",
        _values(answer.variables),
        f"{calls} model call{'' if calls == 1 else 's'}",
        f"{answer.usage.tokens:,} tokens" if calls else "",
        f"${cost:.4f}" if cost else "",
        f"{answer.seconds:.2f} s",
    ]
    return "\n\n".join(filter(None, [*parts, f"[{' | '.join(filter(None, facts))}]"]))


def decision_text(decision: Decision) -> str:
    verdict = f"{decision.route}, by {decision.strategy}" if decision.route else "No route"
    lines = [f"{verdict} (confidence {decision.confidence:.2f})", decision.reason]
    lines.append(_values(decision.variables))
    lines += [f"  {part.route}: {part.question}" for part in decision.parts]
    lines += [f"  {a.strategy}: {a.reason}" for a in decision.attempts if not a.decided]
    rows = [
        [
            f"{candidate.score:.2f}",
            candidate.route,
            candidate.matched,
            " ".join(candidate.unmatched),
        ]
        for candidate in decision.candidates
    ]
    if rows:
        lines.append("\n" + _grid(["score", "route", "matched", "unmatched words"], rows))
    return "\n".join(filter(None, lines))


def _values(variables: Mapping[str, Any]) -> str:
    return ", ".join(f"{name}={value}" for name, value in variables.items())
