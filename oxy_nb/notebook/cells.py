"""Which cell is running, and what each cell owns: its turns and its outputs."""

from __future__ import annotations

import itertools
from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from oxy_nb.notebook.output import Output


class Cells:
    def __init__(self) -> None:
        self._current = ""
        self.source = ""
        self._numbers = itertools.count()
        # The key and source of the last cell that drew something and had no id.
        self._unnamed: tuple[str, str | None] = ("", None)
        self._named = False
        self._turns: dict[str, list[str]] = defaultdict(list)
        self._outputs: dict[Output, str] = {}
        self._drawn: Counter[str] = Counter()

    def begin(self, cell_id: str | None, source: str, deleted: Iterable[str]) -> list[str]:
        """Drop what this cell and the deleted ones owned, and return the turns to forget.

        Without an id, only a cell that repeats the last one is taken for a re-run: the same
        follow-up further down a notebook is another question.
        """
        self._named, self.source = bool(cell_id), source
        if cell_id:
            self._current = cell_id
        elif source == self._unnamed[1]:
            self._current = self._unnamed[0]
        else:
            self._current = ""
        gone = {self._current, *deleted}
        for output in [output for output, cell in self._outputs.items() if cell in gone]:
            self._close(output)
        return [turn for cell in gone for turn in self._turns.pop(cell, ())]

    def next_turn(self) -> str:
        """A key for the cell's next question. A loop can ask several."""
        turns = self._turns[self._key()]
        turns.append(f"{self._key()}/{len(turns)}")
        return turns[-1]

    def next_output(self) -> str:
        """A name that is new in this kernel, and the same again after Restart and Run All."""
        self._drawn[self._key()] += 1
        return f"{self._key()}/{self._drawn[self._key()]}"

    def keep(self, output: Output, limit: int) -> None:
        self._outputs[output] = self._key()
        while len(self._outputs) > limit:
            self._close(next(iter(self._outputs)))

    def _key(self) -> str:
        self._current = self._current or f"unnamed-{next(self._numbers)}"
        if not self._named:
            self._unnamed = self._current, self.source
        return self._current

    def _close(self, output: Output) -> None:
        del self._outputs[output]
        output.close()
