"""Strings that remember where they came from. Any string without a mark is a value."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Self

from oxy_nb.config.templates import show
from oxy_nb.config.variables import Variable


class Authored(str):
    """Text that may be pasted as SQL: the project author's, or an agent task's query."""


class Choice(str):
    """A value that its variable's `enum` lists, so that it may be a name."""


class Text(str):
    """A value that is declared a string, so that `123` is not taken for a number."""


@dataclass(frozen=True)
class Slot:
    """Something that a template printed."""

    value: Any


class Composed(str):
    """Rendered text, with its `pieces`: the template's own text, and slots."""

    pieces: tuple[str | Slot, ...]

    @classmethod
    def of(cls, pieces: Iterable[str | Slot]) -> Self:
        kept = tuple(pieces)
        composed = cls("".join(show(p.value) if isinstance(p, Slot) else p for p in kept))
        composed.pieces = kept
        return composed

    def __str__(self) -> str:
        # Jinja calls `str` on all that it prints.
        return self


def keeping_marks(change: Callable[[str], str], text: Any) -> str:
    """Apply a change of case, or the like, to each piece of a text."""
    if isinstance(text, Composed):
        return Composed.of(
            Slot(keeping_marks(change, p.value)) if isinstance(p, Slot) else change(p)
            for p in text.pieces
        )
    changed = change(show(text))
    return type(text)(changed) if isinstance(text, Authored | Choice | Text) else changed


def marked(
    declared: Mapping[str, Variable], values: Mapping[str, Any], supplied: Collection[str]
) -> dict[str, Any]:
    """Resolved variables, marked by their declarations. `supplied` names the caller's own."""
    return {
        name: _marked(declared[name], value, name in supplied) if name in declared else value
        for name, value in values.items()
    }


def _marked(variable: Variable, value: Any, supplied: bool) -> Any:
    if isinstance(value, list):
        items = Variable.model_validate((variable.model_extra or {}).get("items") or {})
        return [_marked(items, item, supplied) for item in value]
    if type(value) is not str:
        return value
    if value in (variable.enum or ()):
        return Choice(value)
    if not supplied and not variable.values_from:
        return Authored(value)
    return Text(value) if variable.type == "string" else value
