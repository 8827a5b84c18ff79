"""One call to a hosted model: a chat, a vendor's own tool, or embeddings."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from pydantic_ai import direct, native_tools
from pydantic_ai import messages as ai
from pydantic_ai.exceptions import ModelHTTPError
from pydantic_ai.models import Model, ModelRequestParameters

from oxy_nb.config.section import did_you_mean
from oxy_nb.errors import ModelError, Unsupported
from oxy_nb.llm.hosted.clients import Client
from oxy_nb.llm.hosted.convert import completion_of, messages_of, parameters_of
from oxy_nb.llm.hosted.failures import with_retries
from oxy_nb.llm.messages import Completion, Request
from oxy_nb.llm.prose import Prose
from oxy_nb.run import Run

MAX_REPLY_LENGTH = 1_000_000
EMBEDDING_BATCH = 96
_ENDINGS = {"finish_reason", "refusal", "block_reason"}

VENDOR_TOOLS: dict[str, Callable[[], native_tools.AbstractNativeTool]] = {
    "web_search": native_tools.WebSearchTool,
    "web_fetch": native_tools.WebFetchTool,
    "code_execution": native_tools.CodeExecutionTool,
}
# Settings that a call can do without, and the words with which a server rejects each.
_OPTIONAL = {
    "temperature": ("temperature",),
    "max_tokens": ("max_tokens",),
    "openai_reasoning_effort": ("reasoning", "thinking"),
    "stream": ("stream",),
}


def chat(client: Client, request: Request, prose: Prose, timeout: float, run: Run) -> Completion:
    model = client.model_for(effort=bool(request.effort), vendor_tool=False)
    return _complete(client, model, request, parameters_of(request), prose, timeout, run)


def vendor_tool(
    client: Client, tool: str, request: Request, prose: Prose, timeout: float, run: Run
) -> Completion:
    if tool not in VENDOR_TOOLS:
        advice = did_you_mean(tool, VENDOR_TOOLS) or f" Use one of {', '.join(VENDOR_TOOLS)}."
        raise Unsupported(f"There is no provider tool `{tool}`.{advice}")
    model, native = client.model_for(effort=False, vendor_tool=True), VENDOR_TOOLS[tool]()
    if type(native) not in model.profile.get("supported_native_tools", ()):
        raise Unsupported(
            f"Model `{client.endpoint.name}` has no `{tool}` tool at its vendor. "
            "Use a model that has, or remove the tool."
        )
    parameters = ModelRequestParameters(native_tools=[native])
    return _complete(client, model, request, parameters, prose, timeout, run)


def embed(
    client: Client, texts: Sequence[str], dimensions: int | None, timeout: float, run: Run
) -> list[list[float]]:
    from openai import APIStatusError

    sdk: Any = client.model.provider
    options = {"model": client.endpoint.model_ref, "encoding_format": "float"}
    vectors: list[list[float]] = []

    async def attempt() -> list[list[float]]:
        batch = texts[len(vectors) : len(vectors) + EMBEDDING_BATCH]
        size = {"dimensions": dimensions} if dimensions else {}
        try:
            response = await sdk.client.embeddings.create(input=batch, **options, **size)
        except APIStatusError as error:
            headers = error.response.headers
            raise ModelHTTPError(error.status_code, "", error.body, headers=headers) from None
        if len(response.data) != len(batch):
            raise ValueError(f"{len(response.data)} vectors came back for {len(batch)} texts")
        ordered = sorted(response.data, key=lambda item: item.index or 0)
        return [[float(number) for number in item.embedding] for item in ordered]

    while len(vectors) < len(texts):
        vectors += with_retries(attempt, client.endpoint, timeout, run)
    return vectors


def _complete(
    client: Client,
    model: Model,
    request: Request,
    parameters: ModelRequestParameters,
    prose: Prose,
    timeout: float,
    run: Run,
) -> Completion:
    messages, wanted = messages_of(request), _settings(client, model, request)

    async def attempt() -> Completion:
        while True:
            prose.restart()
            settings = {key: value for key, value in wanted.items() if key not in client.refused}
            try:
                response = await _send(model, messages, dict(settings), parameters, prose)
                break
            except ModelHTTPError as error:
                if not (refused := _refused_setting(error, settings)):
                    raise
                client.refused.add(refused)
        if response.finish_reason == "content_filter":
            raise ModelError(f"Model `{client.endpoint.name}` declined to answer. Reword it.")
        # An Ollama address may lead to a free model or to a paid one.
        return completion_of(response, priced=client.endpoint.vendor != "ollama")

    completion = with_retries(attempt, client.endpoint, timeout, run)
    if model.profile.get("deprecation"):
        run.warn(f"{model.model_name} is being retired by its vendor. Choose a newer `model_ref`.")
    if request.effort and "openai_reasoning_effort" in client.refused:
        run.warn(f"Model `{client.endpoint.name}` takes no `reasoning`, so it ran without.")
    return completion


def _settings(client: Client, model: Model, request: Request) -> dict[str, Any]:
    settings: dict[str, Any] = {"temperature": 0} if _takes_temperature(model, request) else {}
    if request.stream:
        settings["stream"] = True
    if request.effort:
        settings["openai_reasoning_effort" if client.speaks_openai else "thinking"] = request.effort
    # Reasoning counts against the limit, and would use up one that was meant for a short reply.
    elif request.max_tokens and not model.profile.get("supports_thinking"):
        settings["max_tokens"] = request.max_tokens
    if client.endpoint.vendor == "anthropic" and request.tools:
        # An agent sends the same instructions at least twice, and only Anthropic must be asked.
        settings["anthropic_cache_instructions"] = True
    return settings


def _takes_temperature(model: Model, request: Request) -> bool:
    # Anthropic's API has dropped it, and models that reason refuse it or loop at zero.
    return not (
        model.system == "anthropic"
        or request.effort
        or model.profile.get("openai_supports_reasoning")
        or model.profile.get("thinking_always_enabled")
    )


def _refused_setting(error: ModelHTTPError, settings: dict[str, Any]) -> str | None:
    complaint = str(error.body).lower() if error.status_code in (400, 422) else ""
    for name, words in _OPTIONAL.items():
        if name in settings and any(word in complaint.replace("upstream", "") for word in words):
            return name
    return None


async def _send(
    model: Model,
    messages: list[ai.ModelMessage],
    settings: Any,
    parameters: ModelRequestParameters,
    prose: Prose,
) -> ai.ModelResponse:
    stream = settings.pop("stream", False)
    options: Any = {
        "model_settings": settings,
        "model_request_parameters": parameters,
        "instrument": False,
    }
    if not stream:
        return await direct.model_request(model, messages, **options)
    length = 0
    async with direct.model_request_stream(model, messages, **options) as events:
        async for event in events:
            match event:
                case (
                    ai.PartStartEvent(part=ai.TextPart(content=text))
                    | ai.PartDeltaEvent(delta=ai.TextPartDelta(content_delta=text))
                ):
                    prose.add(text)
                    length += len(text)
            if length > MAX_REPLY_LENGTH:
                raise ValueError(f"it runs past {MAX_REPLY_LENGTH:,} characters")
        response = events.get()
    if not response.parts and not (response.provider_details or {}).keys() & _ENDINGS:
        raise ValueError("its stream held no message")
    return response
