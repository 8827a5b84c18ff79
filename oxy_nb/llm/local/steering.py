"""Starting a reply for the model, where a small one would chat instead of calling a tool."""

from __future__ import annotations

import json
import re
from dataclasses import dataclass

from oxy_nb.llm.local.chat_format import ChatFormat, calls_in, new_call
from oxy_nb.llm.messages import Reply, Request, ToolResult

# After so many failed calls in a turn, the model may give up and say so.
MAX_FORCED_RETRIES = 2
# A quote ends a query only before a brace or another key, so `"Order Date"` may go unescaped.
_END_OF_STRING = re.compile(r'(?<!\\)(?:\\\\)*(")\s*(?:[}\]]|,\s*"\w+"\s*:)')
_ESCAPE = re.compile(r"""\\(?:u[0-9a-fA-F]{4}|["'\\/nrt])""")


@dataclass(frozen=True)
class Steering:
    # The words that the reply starts with.
    start: str = ""
    # If they end inside a call's one string: that tool and argument.
    inside: tuple[str, str] | None = None

    def finished(self, written: str) -> Reply | None:
        """The reply, as soon as what the model has written completes a call."""
        if self.inside and (end := _END_OF_STRING.search(written)):
            return self.closed(written[: end.start(1)])
        call = None if self.inside else next(calls_in(self.start + written), None)
        return Reply(calls=(call,)) if call else None

    def closed(self, string: str) -> Reply | None:
        if not self.inside:
            return None
        tool, argument = self.inside
        return Reply(calls=(new_call(tool, {argument: _unescaped(string).strip()}),))


def steering_for(request: Request, form: ChatFormat) -> Steering:
    results = [message for message in request.messages if isinstance(message, ToolResult)]
    failures = sum(result.failed for result in results)
    if not request.tools or (
        results and not (results[-1].failed and failures <= MAX_FORCED_RETRIES)
    ):
        return Steering()
    name = request.tools[0].name if len(request.tools) == 1 else request.first_tool
    tool = next((tool for tool in request.tools if tool.name == name), None)
    start = f'{form.opening}{{"name": "'
    if tool is None or failures < len(results):
        return Steering(start)
    start += f'{tool.name}", "{form.arguments_key}":'
    match list(tool.parameters.get("properties", {}).items()):
        case [(argument, {"type": "string"})]:
            return Steering(f'{start} {{"{argument}": "', (tool.name, argument))
    return Steering(start)


def _unescaped(string: str) -> str:
    text = _ESCAPE.sub(lambda e: "'" if e[0] == "\\'" else json.loads(f'"{e[0]}"'), string)
    # Joins the two halves of an escaped emoji.
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
