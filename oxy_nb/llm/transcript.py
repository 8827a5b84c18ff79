"""Requests and replies as text, for the steps that show what was sent."""

from __future__ import annotations

import json

from oxy_nb.llm.messages import Message, Reply, Request, ToolCall, ToolResult, UserMessage


def show_request(request: Request) -> str:
    sections = [f"[instructions]\n{request.instructions}"]
    for tool in request.tools:
        parameters = json.dumps(tool.parameters, ensure_ascii=False, default=str)
        sections.append(f"[tool {tool.name}]\n{tool.description}\n{parameters}")
    sections += map(_show_message, (*request.history, *request.messages))
    return "\n\n".join(sections)


def show_reply(reply: Reply) -> str:
    calls = (f"{call.name}({show_arguments(call)})" for call in reply.calls)
    return "\n".join(filter(None, [reply.text, *calls]))


def show_arguments(call: ToolCall) -> str:
    if isinstance(call.arguments, str):
        return call.arguments
    return json.dumps(dict(call.arguments), ensure_ascii=False, default=str)


def _show_message(message: Message) -> str:
    match message:
        case UserMessage():
            return f"[user]\n{message.text}"
        case ToolResult():
            return f"[result of {message.call.name}]\n{message.text}"
        case Reply():
            return f"[model]\n{show_reply(message)}"
