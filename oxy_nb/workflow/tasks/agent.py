"""`type: agent`."""

from __future__ import annotations

import itertools
import json
from dataclasses import replace
from typing import Any

from pydantic import Field, PositiveInt

from oxy_nb.agent.digest import digest_of
from oxy_nb.config.section import Template
from oxy_nb.config.variables import without_undeclared
from oxy_nb.results import Answer
from oxy_nb.run import Call
from oxy_nb.workflow.judge import Judge, submission
from oxy_nb.workflow.scope import Outcome, Scope
from oxy_nb.workflow.tasks.task import Task, is_fixed
from oxy_nb.workflow.values import AgentText, TableValue

LOW_AGREEMENT = 0.25


class AgentTask(Task):
    inert = frozenset({"retry"})

    agent_ref: str
    prompt: str
    variables: dict[str, Any] = Field(default_factory=dict)
    consistency_run: PositiveInt = Field(1, le=20)
    consistency_prompt: str | None = None

    def templates(self) -> list[Template]:
        texts = [value for value in self.variables.values() if isinstance(value, str)]
        return [self.template("prompt", self.prompt)] + [
            self.template("variables", text) for text in texts
        ]

    def perform(self, scope: Scope) -> Outcome:
        sharing = scope.resources.files.defaults.share_with_model
        if sharing == "schema" and scope.reads_data(*self.templates()):
            raise self.error(
                "Its prompt holds a query's result, and `share_with_model: schema` lets no cell "
                "value reach a model. Use a `formatter`, or let the agent write the query.",
                "prompt",
            )
        path = scope.path(self.template("agent_ref", self.agent_ref))
        variables = self.variables and without_undeclared(
            getattr(scope.resources.files.agent(path), "variables", {}),
            {name: self._variable(value, scope) for name, value in self.variables.items()},
            lambda problem: scope.run.warn(self.located(f"{path} {problem}", "variables")),
        )
        call = Call(path, self.question(scope), variables)
        if self.consistency_run == 1:
            answer = scope.run.call(call)
            return Outcome(
                _text(answer), replace(answer, question=call.question), _is_table(answer)
            )
        answer, score = self._most_agreed(call, scope)
        value = {"value": _text(answer), "score": score}
        return Outcome(value, replace(answer, question=call.question), _is_table(answer))

    def question(self, scope: Scope) -> str:
        return scope.render(self.template("prompt", self.prompt))

    def _variable(self, value: Any, scope: Scope) -> Any:
        if not isinstance(value, str):
            return value
        text = scope.render(self.template("variables", value))
        try:
            return json.loads(text)
        except ValueError:
            return text

    def _most_agreed(self, call: Call, scope: Scope) -> tuple[Answer, float]:
        count, files = self.consistency_run, scope.resources.files
        answers = [replace(scope.run, repeat=n).call(call) for n in range(count)]
        prompt = self.consistency_prompt or scope.workflow.consistency_prompt
        judge = Judge(scope.resources, scope.run, files.agent(call.path).model, prompt)
        private = files.defaults.share_with_model == "schema"
        texts = [_digest(a) if private else submission(a, files.defaults) for a in answers]
        agreements = [0.0] * count
        for one, other in itertools.combinations(range(count), 2):
            pair = texts[one], texts[other]
            agreement = pair[0] == pair[1] if private else judge.similarity(call.question, *pair)
            agreements[one] += agreement
            agreements[other] += agreement
        best = max(range(count), key=agreements.__getitem__)
        score = agreements[best] / (count - 1)
        if score < LOW_AGREEMENT:
            scope.run.warn(f"The {count} answers of `{scope.task}` disagree (score {score:.2f}).")
        return answers[best], score

    def check(self, scope: Scope) -> None:
        if is_fixed(self.agent_ref):
            scope.resources.files.agent(scope.resources.files.relative(self.agent_ref))


def _digest(answer: Answer) -> str:
    return digest_of([answer.text if answer.df is None else answer.df], answer.sql)


def _is_table(answer: Answer) -> bool:
    return not answer.text and answer.df is not None


def _text(answer: Answer) -> AgentText:
    text = str(TableValue(answer.df)) if _is_table(answer) else answer.text or answer.sql or ""
    return AgentText(text, answer.sql)
