"""A task's `export`."""

from __future__ import annotations

import json
import re
from typing import Any, Literal

import pandas as pd

from oxy_nb.config.section import Section
from oxy_nb.plain import plain
from oxy_nb.workflow.scope import Outcome, Scope
from oxy_nb.workflow.targets import write_target

# What a spreadsheet would evaluate. A signed number is only a number.
_FORMULA = re.compile(r"(?![-+]?[\d.,]+\Z)(\s*[-+=@＝＋－＠]|[\t\r])")


class Export(Section):
    path: str
    format: Literal["sql", "csv", "json", "txt", "docx"]

    def write(self, outcome: Outcome, scope: Scope) -> None:
        path = scope.path(self.template("path", self.path))
        if (content := self._content(outcome)) is None:
            scope.run.warn(f"`{scope.task}` ran no query, so {path} was not written.")
        else:
            write_target(scope.resources.files, path, content)

    def _content(self, outcome: Outcome) -> str | None:
        answer = outcome.answer
        if self.format in ("txt", "docx"):
            return answer.text if answer.text or answer.df is None else to_csv(answer.df)
        if self.format == "sql":
            return answer.sql and answer.sql + "\n"
        if answer.df is None:
            return None
        if self.format == "csv":
            return to_csv(answer.df)
        return json.dumps(plain(answer.df), ensure_ascii=False, indent=1) + "\n"


def to_csv(df: pd.DataFrame) -> str:
    """CSV in which no cell or heading is a formula."""
    inert = df.rename(columns=_as_text)
    for position, dtype in enumerate(df.dtypes):
        if dtype.kind not in "biufmM":
            inert.isetitem(position, df.iloc[:, position].astype(object).map(_as_text))
    text: str = inert.to_csv(index=False, lineterminator="\r\n")
    return text


def _as_text(cell: Any) -> Any:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell
