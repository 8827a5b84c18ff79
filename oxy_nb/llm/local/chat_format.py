"""A conversation as the text that a model was trained on, and its tool calls read back."""

from __future__ import annotations

import json
import re
import uuid
from collections.abc import Iterator
from typing import Any

from jinja2 import TemplateError

from oxy_nb.llm.messages import Message, Reply, Request, ToolCall, ToolResult, ToolSpec

# For a model whose template knows no tools; this is the form of SmolLM2 and of Hermes.
_OPEN, _CLOSE = "<tool_call>[", "]</tool_call>"
_HOW_TO_CALL = (
    "You can call these functions:\n{tools}\nTo call one, reply with exactly:\n"
    '<tool_call>[{{"name": "function_name", "arguments": {{"argument": "value"}}}}]</tool_call>'
)
_CALL_START = re.compile(r'\{\s*"name"\s*:')
_decoder = json.JSONDecoder(strict=False)


class ChatFormat:
    def __init__(self, tokenizer: Any) -> None:
        self._tokenizer = tokenizer
        special = [t.content for t in tokenizer.added_tokens_decoder.values() if t.special]
        self._special = re.compile("|".join(map(re.escape, special)) or r"(?!)")
        own = self._own_form()
        self._knows_tools = own is not None
        # What stands before a call's JSON, and the key of its arguments.
        self.opening, self.arguments_key = own or (_OPEN, "arguments")

    def prompt(self, request: Request) -> str:
        instructions, tools = request.instructions, [_schema(tool) for tool in request.tools]
        if tools and not self._knows_tools:
            listed = json.dumps([tool["function"] for tool in tools], ensure_ascii=False)
            # First, because it is the same for every question, and so is read only once.
            instructions, tools = f"{_HOW_TO_CALL.format(tools=listed)}\n\n{instructions}", []
        messages = self._messages((*request.history, *request.messages))
        try:
            return self._render([{"role": "system", "content": instructions}, *messages], tools)
        except TemplateError:
            # Some templates have no system role.
            messages[0]["content"] = f"{instructions}\n\n{messages[0]['content']}"
            return self._render(messages, tools)

    def prose(self, text: str) -> str:
        """The part of a reply, whole or not, that comes before any call."""
        marker = self.opening.strip().rstrip("[")
        text = text.partition(marker)[0] if marker else _CALL_START.split(text)[0]
        starts = (marker[:length] for length in range(len(marker), 0, -1))
        return text.removesuffix(next(filter(text.endswith, starts), "")).strip()

    def _messages(self, conversation: tuple[Message, ...]) -> list[dict[str, Any]]:
        messages: list[dict[str, Any]] = []
        for message in map(self._message, conversation):
            if messages and message["role"] == messages[-1]["role"] == "user":
                messages[-1]["content"] += f"\n\n{message['content']}"
            else:
                messages.append(message)
        return messages

    def _message(self, message: Message) -> dict[str, Any]:
        if isinstance(message, Reply):
            return self._reply(message)
        if not isinstance(message, ToolResult):
            return {"role": "user", "content": message.text}
        if not self._knows_tools:
            return {"role": "user", "content": f"Function result:\n{message.text}"}
        call = {"name": message.call.name, "tool_call_id": message.call.id[-9:]}
        return {"role": "tool", "content": message.text, **call}

    def _reply(self, reply: Reply) -> dict[str, Any]:
        calls = [{"name": call.name, "arguments": call.arguments} for call in reply.calls]
        message: dict[str, Any] = {"role": "assistant", "content": reply.text}
        if calls and self._knows_tools:
            message["tool_calls"] = [
                {"id": call.id[-9:], "type": "function", "function": function}
                for call, function in zip(reply.calls, calls, strict=True)
            ]
        elif calls:
            written = json.dumps(calls, ensure_ascii=False, default=dict)[1:-1]
            message["content"] += f"{_OPEN}{written}{_CLOSE}"
        return message

    def _render(self, messages: list[Any], tools: list[Any], reply_next: bool = True) -> str:
        text: str = self._tokenizer.apply_chat_template(
            self._inert(messages),
            tools=self._inert(tools) or None,
            add_generation_prompt=reply_next,
            tokenize=False,
            enable_thinking=False,
        )
        return text

    def _inert(self, value: Any) -> Any:
        """Break the model's control tokens, so that a cell's text cannot end its own message."""
        if isinstance(value, str):
            return self._special.sub(lambda token: f"{token[0][0]}\u200d{token[0][1:]}", value)
        if isinstance(value, dict):
            return {key: self._inert(item) for key, item in value.items()}
        return list(map(self._inert, value)) if isinstance(value, list) else value

    def _own_form(self) -> tuple[str, str] | None:
        """How the model's template writes a call, if it writes one as JSON."""
        tools = [_schema(ToolSpec("probe", "A tool.", {"type": "object", "properties": {}}))]
        asked = [{"role": "user", "content": "Go."}]
        function = {"name": "probe", "arguments": {"given": "value"}}
        call = {"id": "123456789", "type": "function", "function": function}
        try:
            before = self._render(asked, tools)
            reply = {"role": "assistant", "content": "", "tool_calls": [call]}
            after = self._render([*asked, reply], tools, reply_next=False)
        except (TemplateError, TypeError):
            return None
        form = re.match(r'(?s)(.*?)\{"name": "probe", "(\w+)": \{"given"', after[len(before) :])
        return (form[1], form[2]) if form and after.startswith(before) else None


def calls_in(text: str) -> Iterator[ToolCall]:
    """Each whole call in a reply, whatever markup surrounds it."""
    end = 0
    while start := _CALL_START.search(text, end):
        try:
            call, end = _decoder.raw_decode(text, start.start())
        except ValueError:
            return
        arguments = call.get("arguments", call.get("parameters"))
        if isinstance(arguments, dict | str):
            yield new_call(str(call["name"]), arguments)


def new_call(name: str, arguments: dict[str, Any] | str) -> ToolCall:
    return ToolCall(f"call_{uuid.uuid4().hex[:12]}", name, arguments)


def _schema(tool: ToolSpec) -> dict[str, Any]:
    function = {"name": tool.name, "description": tool.description}
    return {"type": "function", "function": {**function, "parameters": dict(tool.parameters)}}
