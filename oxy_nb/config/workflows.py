"""A `.workflow.yml`, `.procedure.yml` or `.automation.yml` file."""

from __future__ import annotations

from typing import Any

from pydantic import Field

from oxy_nb.config.embedding import Retrieval
from oxy_nb.config.section import Document
from oxy_nb.config.variables import Variable


class WorkflowFile(Document):
    inert = frozenset({"name"})

    description: str = ""
    retrieval: Retrieval = Field(default_factory=Retrieval)
    variables: dict[str, Variable] = Field(default_factory=dict)
    tasks: list[Any]
    tests: list[Any] = Field(default_factory=list)
    consistency_prompt: str | None = None
