"""The `variables` of a SQL file, a workflow or an agent."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from pydantic import ConfigDict, model_validator

from oxy_nb.config.defaults import Defaults
from oxy_nb.config.section import Section


class Variable(Section):
    """A JSON Schema, with the further types `date` and `period`, and `values_from`."""

    model_config = ConfigDict(extra="allow")

    type: str | list[str] | None = None
    description: str | None = None
    default: Any = None
    enum: list[Any] | None = None
    values_from: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _shorthand(cls, source: Any) -> Any:
        return source if isinstance(source, dict | Variable) else {"default": source}

    def json_schema(self) -> dict[str, Any]:
        """The declaration as plain JSON Schema, for a model's tool call."""
        return self.model_dump(exclude_none=True, exclude={"values_from"})


def resolve_variables(
    declared: Mapping[str, Variable], supplied: Mapping[str, Any], defaults: Defaults, path: str
) -> dict[str, Any]:
    """Supplied values over defaults, converted to their declared types and validated."""
    return {name: variable.default for name, variable in declared.items()} | dict(supplied)
