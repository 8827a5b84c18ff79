"""A `.test.yml` file, and the entries of a `tests` block."""

from __future__ import annotations

from typing import Annotated, Any, Literal, Self

from pydantic import AliasChoices, BeforeValidator, Field, PositiveInt, model_validator

from oxy_nb.config.section import Document, Section, Strings
from oxy_nb.config.yaml_source import parse_yaml

TEST_SUFFIX = ".test.yml"
_QUESTION = AliasChoices("prompt", "question", "task_description")
# YAML reads the answer `true` as no text.
_Answer = Annotated[str, BeforeValidator(lambda v: str(v).lower() if isinstance(v, bool) else v)]


class Metric(Section):
    inert = frozenset({"distance"})

    type: Literal["similarity", "context_recall", "correctness"]
    model_ref: str | None = None
    prompt: str | None = None
    scores: dict[str, float] | None = None
    threshold: float = 0.5


class JudgedTest(Document):
    inert = frozenset({"type"})

    concurrency: PositiveInt = 10
    metrics: list[Metric] = Field(default_factory=lambda: [Metric(type="similarity")])
    task_ref: str | None = None


class ConsistencyTest(JudgedTest):
    n: int = Field(10, ge=2)
    question: str | None = Field(None, validation_alias=_QUESTION)


class CustomTest(JudgedTest):
    dataset: str
    workflow_variable_name: str | None = None
    is_context_id: bool = False


class Record(Document):
    """One entry of a custom test's dataset."""

    query: str
    response: _Answer
    relevant_contexts: Strings = Field(default_factory=list)


class Case(Document):
    inert = frozenset({"tags", "tool", "type"})

    name: str | None = None
    question: str = Field(validation_alias=_QUESTION)
    expected: _Answer | None = None
    # A path, or `none` for a question on which the router must abstain.
    expected_route: str | None = None
    expected_sql: str | None = None
    database: str | None = None

    @model_validator(mode="after")
    def _expects_something(self) -> Self:
        if not (self.expected or self.expected_route or self.expected_sql):
            raise ValueError("A case needs `expected`, `expected_route` or `expected_sql`")
        return self


class SuiteSettings(Section):
    runs: PositiveInt = 3
    concurrency: PositiveInt = 5
    judge_model: str | None = None


class SuiteFile(Document):
    name: str | None = None
    target: str | None = None
    settings: SuiteSettings = Field(default_factory=SuiteSettings)
    cases: list[Case]


def parse_test_file(text: str, path: str) -> SuiteFile | list[Record]:
    source = parse_yaml(text, path)
    if isinstance(source, list):
        return [Record.from_source(entry, path) for entry in source]
    return SuiteFile.from_source(source, path)


def parse_test(entry: Any, path: str) -> ConsistencyTest | CustomTest | Case:
    """One entry of an agent's or a workflow's `tests`."""
    kind = entry.get("type") if isinstance(entry, dict) else None
    if kind == "consistency":
        return ConsistencyTest.from_source(entry, path)
    return (CustomTest if kind == "custom" else Case).from_source(entry, path)
