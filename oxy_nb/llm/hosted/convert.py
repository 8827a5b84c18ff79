"""Our messages as pydantic-ai's, and back."""

from __future__ import annotations

import json
import uuid
from collections.abc import Mapping
from itertools import groupby
from typing import Any

from pydantic_ai import messages as ai
from pydantic_ai.models import ModelRequestParameters
from pydantic_ai.tools import ToolDefinition

from oxy_nb.llm.messages import Completion, Reply, Request, ToolCall, ToolResult, UserMessage


def messages_of(request: Request) -> list[ai.ModelMessage]:
    converted: list[ai.ModelMessage] = []
    conversation = (*request.history, *request.messages)
    for from_model, group in groupby(conversation, lambda message: isinstance(message, Reply)):
        if from_model:
            converted += [_response(reply) for reply in group if isinstance(reply, Reply)]
        else:
            parts = [_part(message) for message in group if not isinstance(message, Reply)]
            converted.append(ai.ModelRequest(parts, instructions=request.instructions or None))
    return converted


def parameters_of(request: Request) -> ModelRequestParameters:
    tools = [
        ToolDefinition(
            name=tool.name,
            description=tool.description,
            parameters_json_schema=dict(tool.parameters),
            strict=False,
        )
        for tool in request.tools
    ]
    return ModelRequestParameters(function_tools=tools)


def completion_of(response: ai.ModelResponse, priced: bool) -> Completion:
    return Completion(
        _reply(response),
        tokens=response.usage.total_tokens,
        cost=_cost(response) if priced else None,
        cut_off=response.finish_reason == "length",
    )


def _part(message: UserMessage | ToolResult) -> ai.ModelRequestPart:
    if isinstance(message, UserMessage):
        return ai.UserPromptPart(message.text)
    return ai.ToolReturnPart(message.call.name, message.text, message.call.id)


def _response(reply: Reply) -> ai.ModelResponse:
    malformed = any(isinstance(call.arguments, str) for call in reply.calls)
    # The agent may have mended the reply since the vendor gave it.
    native = reply.native
    if isinstance(native, ai.ModelResponse) and not malformed and _reply(native) == reply:
        return native
    parts: list[ai.ModelResponsePart] = [ai.TextPart(reply.text)] if reply.text else []
    for call in reply.calls:
        # Servers reject a conversation that holds arguments that are no JSON object.
        given = call.arguments
        arguments = {"invalid_json": given} if isinstance(given, str) else dict(given)
        parts.append(ai.ToolCallPart(call.name, arguments, call.id))
    return ai.ModelResponse(parts)


def _reply(response: ai.ModelResponse) -> Reply:
    text = "".join(part.content for part in response.parts if isinstance(part, ai.TextPart))
    calls: dict[str, ToolCall] = {}
    for part in response.tool_calls:
        if not part.tool_call_id or part.tool_call_id in calls:
            part.tool_call_id = f"call_{uuid.uuid4().hex[:12]}"
        calls[part.tool_call_id] = ToolCall(part.tool_call_id, part.tool_name, _parsed(part.args))
    return Reply(text.encode(errors="replace").decode(), tuple(calls.values()), response)


def _parsed(arguments: str | dict[str, Any] | None) -> Mapping[str, Any] | str:
    if not arguments or not isinstance(arguments, str):
        return arguments or {}
    try:
        parsed = json.loads(arguments, strict=False)
    except (ValueError, RecursionError):
        return arguments
    return parsed if isinstance(parsed, dict) else arguments


def _cost(response: ai.ModelResponse) -> float | None:
    if not response.usage.total_tokens:
        return None
    try:
        return float(response.cost().total_price)
    except (LookupError, ValueError):
        return None
