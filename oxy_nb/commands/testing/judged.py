"""Oxy's `consistency` and `custom` tests."""

from __future__ import annotations

import json
from statistics import fmean

from oxy_nb.commands.testing.target import Score, Target, each
from oxy_nb.config.agents import AgentFile
from oxy_nb.config.tests import ConsistencyTest, CustomTest, Metric, Record, parse_test_file
from oxy_nb.config.tools import RetrievalToolConfig
from oxy_nb.results import Answer


def score_consistency(test: ConsistencyTest, target: Target) -> list[Score]:
    if not target.is_workflow and not test.question:
        raise test.error("An agent's consistency test needs a `task_description`.")
    answers = each(lambda _: target.answer(test.question or ""), range(test.n), test.concurrency)
    runs = [target.submissions(answer, test.task_ref) for answer in answers]
    if len({len(run) for run in runs}) > 1:
        return [Score(0, "The runs gave different numbers of outputs.")]
    ring = [
        (question, one, other)
        for run, following in zip(runs, [*runs[1:], runs[0]], strict=True)
        for (question, one), (_, other) in zip(run, following, strict=True)
    ]
    return [_judged(metric, ring, target, test.concurrency) for metric in test.metrics]


def records_of(test: CustomTest, target: Target) -> list[Record]:
    files = target.project.files
    records = files.load(files.relative(test.dataset), parse_test_file)
    if not isinstance(records, list) or not records:
        raise test.error("The dataset must be a list of `query` and `response` pairs.", "dataset")
    return records


def score_custom(test: CustomTest, target: Target) -> list[Score]:
    records, variable = records_of(test, target), test.workflow_variable_name
    if target.is_workflow and not variable:
        raise test.error("A workflow's custom test needs a `workflow_variable_name`.")

    def run(record: Record) -> Answer:
        return target.answer(record.query, {variable: record.query} if variable else {})

    answered = list(zip(records, each(run, records, test.concurrency), strict=True))

    def score(metric: Metric) -> Score:
        if metric.type == "context_recall":
            return _context_recall(metric, answered, target, test.is_context_id)
        pairs = [
            (record.query, record.response, text)
            for record, answer in answered
            for _, text in target.submissions(answer, test.task_ref)
        ]
        return _judged(metric, pairs, target, test.concurrency)

    return [score(metric) for metric in test.metrics]


def _judged(
    metric: Metric, pairs: list[tuple[str, str, str]], target: Target, concurrency: int
) -> Score:
    if metric.type == "context_recall":
        raise metric.error("`context_recall` needs a dataset, so use it in a `custom` test.")
    judge = target.judge(metric.model_ref, metric.prompt)

    def verdict(pair: tuple[str, str, str]) -> float:
        if metric.type == "correctness":
            return judge.is_correct(*pair)
        return judge.similarity(*pair, metric.scores)

    return Score(fmean(each(verdict, pairs, concurrency)), metric.type)


def _context_recall(
    metric: Metric, answered: list[tuple[Record, Answer]], target: Target, by_path: bool
) -> Score:
    from rapidfuzz.distance.Levenshtein import normalized_similarity

    best = []
    for record, answer in answered:
        found = _retrieved(answer, target, by_path)
        best += [
            max((normalized_similarity(context, text) for text in found), default=0.0)
            for context in record.relevant_contexts
        ]
    if not best:
        raise metric.error("`context_recall` needs `relevant_contexts` in the dataset.")
    return Score(fmean(best), metric.type, metric.threshold)


def _retrieved(answer: Answer, target: Target, by_path: bool) -> list[str]:
    """The documents that the answer's retrieval calls gave. A search repeats exactly."""
    from oxy_nb.agent.tools.retrieval import search

    files, found = target.project.files, []
    for path in files.discover("agent") if answer.decision or target.is_workflow else [target.path]:
        if not isinstance(agent := files.agent(path), AgentFile):
            continue
        for tool in (tool for tool in agent.tools if isinstance(tool, RetrievalToolConfig)):
            queries = [
                json.loads(step.input)["query"]
                for step in answer.steps
                if step.kind == "tool" and step.name == tool.name and not step.error
            ]
            if f"tools.{tool.name}" in agent.system_instructions:
                queries.append(answer.question)
            for query in queries:
                found += search(tool, query, agent, target.project.resources, target.run)
    return [document.path if by_path else document.text for document in found]
