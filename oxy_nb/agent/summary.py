"""Prose about a result that is already there."""

from __future__ import annotations

from dataclasses import replace

from oxy_nb.agent.claims import unsupported_numbers, warning_about
from oxy_nb.agent.excerpt import for_model
from oxy_nb.errors import ModelError, ProjectError
from oxy_nb.events import TextStreamed
from oxy_nb.llm.messages import Request, UserMessage
from oxy_nb.resources import Resources
from oxy_nb.results import Answer
from oxy_nb.run import Run

INSTRUCTIONS = (
    "You are a data analyst. Answer the question from the result, in a sentence or two. "
    "The reader sees the whole table, so do not list its rows. Use only numbers that are in it."
)


def summarise(
    question: str,
    answer: Answer,
    model: str | None,
    instructions: str | None,
    resources: Resources,
    run: Run,
) -> Answer:
    """One model call. If it fails, the answer stands as it was, with a warning."""
    result = for_model(answer, resources.files.defaults)
    instructions = instructions or INSTRUCTIONS
    message = UserMessage(f"Result:\n{result.text}\n\nQuestion: {question}")
    request = Request(
        model,
        instructions,
        messages=(message,),
        purpose="summary",
        stream=True,
        question=question,
        digest=result.digest,
    )
    try:
        text = resources.models.chat(request, run).text.strip()
    except (ModelError, ProjectError) as error:
        stand_alone(error, run)
        return answer
    tables = [t for t in (answer.df, *answer.outputs.values()) if hasattr(t, "columns")]
    if numbers := unsupported_numbers(text, [message.text, answer.sql or ""], tables):
        run.warn(warning_about(numbers))
    return replace(answer, text=text or answer.text)


def stand_alone(error: Exception, run: Run) -> None:
    """Take back any half-written prose, and say why the table has none."""
    run.emit(TextStreamed("", restart=True))
    run.warn(f"The table stands alone, because the model could not go on. {error}")
