"""An HTTP client that notices a broken stream, and evens out OpenAI-compatible servers."""

from __future__ import annotations

import json
import re
from collections.abc import AsyncIterator
from typing import Any

import httpx2

# A stream is whole once it has given one of these, each from a vendor's protocol.
_END = re.compile(
    rb'data: ?\[DONE\]|"(finish_reason|finishReason|blockReason)": ?"\w'
    rb'|"type": ?"(message_stop|response\.(completed|incomplete|failed))"'
)
_LONGEST_END = 40


class TolerantClient(httpx2.AsyncClient):
    async def send(self, request: httpx2.Request, **options: Any) -> httpx2.Response:
        response = await super().send(request, **options)
        if response.status_code != 200:
            return response
        streaming = bool(options.get("stream"))
        if streaming and "event-stream" in response.headers.get("content-type", ""):
            return _answer(request, "text/event-stream", stream=_WholeStream(response))
        if not request.url.path.endswith("/chat/completions"):
            return response
        body = await response.aread()
        if streaming and body.lstrip().startswith(b"data:"):
            return _answer(request, "text/event-stream", stream=_WholeStream(response))
        try:
            completion = _completed(json.loads(body))
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            raise NotACompletion(body[:300].decode(errors="replace")) from None
        if not streaming:
            return _answer(request, "application/json", text=json.dumps(completion))
        choice = completion["choices"][0]
        choice["delta"] = choice.pop("message")
        chunk = json.dumps({**completion, "object": "chat.completion.chunk"})
        return _answer(request, "text/event-stream", text=f"data: {chunk}\n\ndata: [DONE]\n\n")


class NotACompletion(Exception):
    """The server answered 200 with something else; the argument is how it began."""


class _WholeStream(httpx2.AsyncByteStream):
    """Raises if the connection closes before the reply ends, so half a reply is never used."""

    def __init__(self, response: httpx2.Response) -> None:
        self._response = response

    async def __aiter__(self) -> AsyncIterator[bytes]:
        whole, tail = False, b""
        async for data in self._response.aiter_bytes():
            whole = whole or bool(_END.search(tail + data))
            tail = (tail + data)[-_LONGEST_END:]
            yield data
        if not whole:
            raise httpx2.RemoteProtocolError("the stream ended before the reply did")

    async def aclose(self) -> None:
        await self._response.aclose()


def _answer(request: httpx2.Request, content_type: str, **body: Any) -> httpx2.Response:
    return httpx2.Response(200, headers={"content-type": content_type}, request=request, **body)


def _completed(body: Any) -> dict[str, Any]:
    """The completion, with the fields that simple servers leave out."""
    choice = body["choices"][0]
    message = {**choice["message"], "role": "assistant"}
    if not isinstance(message.get("content"), str | list | None):
        raise TypeError
    calls = [_call(call, index) for index, call in enumerate(message.get("tool_calls") or [])]
    message["tool_calls"] = calls or None
    finish = choice.get("finish_reason")
    if finish not in ("length", "content_filter"):
        finish = "tool_calls" if calls else "stop"
    usage = body.get("usage") or None
    if usage:
        counts = {key: usage.get(key) or 0 for key in ("prompt_tokens", "completion_tokens")}
        usage = {"total_tokens": sum(counts.values()), **usage, **counts}
    return {
        "id": str(body.get("id") or ""),
        "object": "chat.completion",
        "created": 0,
        "model": body.get("model") or "",
        "usage": usage,
        "choices": [{"index": 0, "finish_reason": finish, "message": message}],
    }


def _call(call: Any, index: int) -> dict[str, Any]:
    arguments = call["function"].get("arguments") or {}
    text = arguments if isinstance(arguments, str) else json.dumps(arguments)
    function = {"name": call["function"]["name"], "arguments": text}
    identifier = str(call.get("id") or "")
    return {**call, "index": index, "id": identifier, "type": "function", "function": function}
