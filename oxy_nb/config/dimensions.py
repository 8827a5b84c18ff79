"""`semantics.yml`, from which a variable written `"{{ dimensions.NAME }}"` takes its schema."""

from __future__ import annotations

from typing import Any

from pydantic import ConfigDict, Field

from oxy_nb.config.section import Document
from oxy_nb.config.variables import Variable

DIMENSIONS_FILE = "semantics.yml"


class SharedDimension(Variable):
    name: str = Field(exclude=True)
    targets: Any = Field(None, exclude=True)


class DimensionsFile(Document):
    model_config = ConfigDict(extra="allow")

    dimensions: list[SharedDimension] = Field(default_factory=list)

    def declaration(self, variable: Variable) -> Variable:
        """The entry that a variable refers to, or else the variable itself."""
        return next((d for d in self.dimensions if d.name == variable.dimension), variable)
