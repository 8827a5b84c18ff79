"""The turns of one session."""

from __future__ import annotations

import uuid
from dataclasses import dataclass

from oxy_nb.run import Turn


@dataclass
class _Slot:
    # True if the conversation starts again here.
    new: bool
    # `None` until the question has been answered, and after a run that failed.
    turn: Turn | None = None


class Conversation:
    """Turns keep the place at which their key, such as a cell's id, was first seen."""

    def __init__(self) -> None:
        self._slots: dict[str, _Slot] = {}

    def before(self, key: str | None = None) -> tuple[Turn, ...]:
        """What a turn sees: those before it, back to the last new start."""
        turns: list[Turn] = []
        for slot_key, slot in self._slots.items():
            if slot.new:
                turns.clear()
            if slot_key == key:
                break
            if slot.turn:
                turns.append(slot.turn)
        return tuple(turns)

    def begin(self, key: str | None, new: bool) -> str:
        """Forget the turn's earlier answer, and return its key."""
        key = key or uuid.uuid4().hex
        self._slots[key] = _Slot(new)
        return key

    def finish(self, key: str, turn: Turn) -> None:
        self._slots[key].turn = turn
