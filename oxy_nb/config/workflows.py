"""A `.workflow.yml`, `.procedure.yml` or `.automation.yml` file."""

from __future__ import annotations

from typing import Any

from pydantic import ConfigDict, Field

from oxy_nb.config.embedding import Retrieval
from oxy_nb.config.section import Document, Section
from oxy_nb.config.variables import Variable


class TaskEntry(Section):
    """A task of any type. The file of its type in `workflow/tasks` declares the other keys."""

    model_config = ConfigDict(extra="allow")

    name: str
    type: str


class WorkflowFile(Document):
    inert = frozenset({"name"})

    description: str = ""
    retrieval: Retrieval = Field(default_factory=Retrieval)
    variables: dict[str, Variable] = Field(default_factory=dict)
    tasks: list[TaskEntry]
    # Typed when tests run, so that a faulty test does not stop the workflow.
    tests: list[Any] = Field(default_factory=list)
    consistency_prompt: str | None = None
