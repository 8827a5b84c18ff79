"""The earlier turns of a conversation, as many as fit the budget."""

from __future__ import annotations

from collections.abc import Sequence

from oxy_nb.agent.excerpt import cut
from oxy_nb.agent.privacy import without_values
from oxy_nb.llm.messages import Message, Reply, ToolCall, ToolResult, UserMessage
from oxy_nb.run import Turn

# Questions outlast answers, because an old one may set a condition that still holds.
MAX_QUESTION_CHARACTERS = 4000
MAX_ANSWER_CHARACTERS = 4000
MAX_PART_CHARACTERS = 1500
# The markers around a message take room too.
_MARKER_CHARACTERS = 50


def remembered(turns: Sequence[Turn], sql_tool: str | None, private: bool) -> tuple[Message, ...]:
    """Earlier SQL is shown as calls of `sql_tool`, since a model imitates the form that it sees."""
    questions = [cut(turn.question, MAX_PART_CHARACTERS) for turn in turns]
    said = "\n".join(questions)
    question_room, answer_room = MAX_QUESTION_CHARACTERS, MAX_ANSWER_CHARACTERS
    messages: list[Message] = []
    for number, turn in reversed(list(enumerate(turns))):
        if (question_room := question_room - len(questions[number]) - _MARKER_CHARACTERS) < 0:
            break
        # A formatter's text holds cells, and so may any text from before the setting changed.
        text = "" if private else cut(turn.text, MAX_PART_CHARACTERS)
        sql = cut(turn.sql or "", MAX_PART_CHARACTERS)
        sql = without_values(sql, said) if private else sql
        if (answer_room := answer_room - len(text + sql) - 4 * _MARKER_CHARACTERS) < 0:
            text = sql = ""
        messages[:0] = [UserMessage(questions[number]), *_answer(number, text, sql, sql_tool)]
    return tuple(messages)


def _answer(number: int, text: str, sql: str, sql_tool: str | None) -> list[Message]:
    if sql and sql_tool:
        call = ToolCall(f"turn{number:05}", sql_tool, {"sql": sql})
        result = ToolResult(call, "(rows not kept)")
        # Any stand-in for missing prose would be imitated.
        return [Reply(calls=(call,)), result, *([Reply(text)] if text else [])]
    return [Reply(f"```sql\n{sql}\n```\n{text}".strip() if sql else text or "(answered)")]
