"""A model's verdict on whether two answers agree, or one is correct."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass

from oxy_nb.agent.excerpt import for_model
from oxy_nb.config.defaults import Defaults
from oxy_nb.config.section import Template
from oxy_nb.config.templates import render
from oxy_nb.llm.messages import Request, UserMessage
from oxy_nb.resources import Resources
from oxy_nb.results import Answer
from oxy_nb.run import Run

_INSTRUCTIONS = "You compare answers to questions about data."
_SIMILARITY = """\
Question: {{ task_description }}

First answer:
{{ submission_1 }}

Second answer:
{{ submission_2 }}

Wording, layout and rounding do not matter; facts do. End your reply with a line that holds only
A if the two answers agree, or only B if they contradict each other."""
_CORRECTNESS = """\
Question: {{ prompt }}

Expected answer:
{{ expected }}

Given answer:
{{ actual }}

Wording, layout, rounding and extra detail do not matter. End your reply with a line that holds
only PASS if the given answer states the expected facts, or only FAIL if it does not."""


def submission(answer: Answer, defaults: Defaults) -> str:
    """An answer as a judge may see it."""
    return answer.text if answer.df is None else for_model(answer, defaults).text


@dataclass(frozen=True)
class Judge:
    resources: Resources
    run: Run
    model: str | None
    prompt: str | None = None

    def similarity(
        self, question: str, one: str, other: str, scores: Mapping[str, float] | None = None
    ) -> float:
        scores = scores or {"A": 1, "B": 0}
        if one == other and self.prompt is None:
            return scores.get("A", 1)
        lines = self._ask(
            _SIMILARITY, task_description=question, submission_1=one, submission_2=other
        )
        return scores.get("".join(lines[-1:]).strip(" *.()`"), 0)

    def is_correct(self, question: str, expected: str, actual: str) -> bool:
        lines = self._ask(_CORRECTNESS, prompt=question, expected=expected, actual=actual)
        return re.findall(r"\b(PASS|FAIL)\b", "\n".join(lines[-5:]))[-1:] == ["PASS"]

    def _ask(self, default: str, **names: str) -> list[str]:
        prompt = render(Template(self.prompt or default), names, self.run.warn)
        request = Request(
            self.model, _INSTRUCTIONS, messages=(UserMessage(prompt),), purpose="judge"
        )
        return self.resources.models.chat(request, self.run).text.strip().splitlines()
