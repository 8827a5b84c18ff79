"""Each vendor's own client. Their retries are off, since ours can be stopped and seen."""

from __future__ import annotations

import warnings
from collections.abc import Callable
from typing import Any

import httpx2
import pydantic_ai
from pydantic_ai.models import Model

from oxy_nb.llm import background
from oxy_nb.llm.hosted.compatible import TolerantClient
from oxy_nb.llm.vendors import VENDORS, Endpoint

pydantic_ai.BANNER_ENABLED = False
# It would print in red; the answer's own warnings say so instead.
warnings.filterwarnings("ignore", "Model .* is deprecated by its provider")

# The wait for a reply is limited by `defaults.model_timeout`, outside the client.
_TIMEOUT = httpx2.Timeout(None, connect=10)


class Client:
    def __init__(self, endpoint: Endpoint) -> None:
        self.endpoint = endpoint
        self.http = TolerantClient(timeout=_TIMEOUT)
        # The settings that this server has rejected, and is not sent again.
        self.refused: set[str] = set()
        # Oxy reaches Google through the address that speaks OpenAI's protocol.
        protocol = "openai" if endpoint.url.endswith("/openai") else endpoint.vendor
        self.model = _MODELS.get(protocol, _chat_completions)(endpoint, self.http)
        self._responses: Model | None = None

    @property
    def speaks_openai(self) -> bool:
        return self.model.system not in ("anthropic", "google", "google-gla")

    def model_for(self, *, effort: bool, vendor_tool: bool) -> Model:
        """The model behind OpenAI's Responses API, if Chat Completions cannot do the job."""
        if self.endpoint.vendor != "openai":
            return self.model
        only_there = self.model.profile.get("openai_chat_function_tools_require_reasoning_off")
        at_openai = self.endpoint.url == VENDORS["openai"].url
        if not (vendor_tool or (at_openai and (effort or only_there))):
            return self.model
        if self._responses is None:
            from pydantic_ai.models.openai import OpenAIResponsesModel

            provider: Any = self.model.provider
            self._responses = OpenAIResponsesModel(
                self.endpoint.model_ref, provider=provider, settings=_stateless()
            )
        return self._responses

    def close(self) -> None:
        background.start(self.http.aclose())


def _stateless() -> Any:
    # By default, the Responses API keeps every conversation at the vendor.
    return {"openai_store": False}


def _options(endpoint: Endpoint, http: TolerantClient) -> dict[str, Any]:
    return {
        "api_key": endpoint.key,
        "default_headers": dict(endpoint.headers),
        "http_client": http,
        "max_retries": 0,
        "timeout": _TIMEOUT,
    }


def _chat_completions(endpoint: Endpoint, http: TolerantClient) -> Model:
    from openai import AsyncAzureOpenAI, AsyncOpenAI
    from pydantic_ai.models.openai import OpenAIChatModel
    from pydantic_ai.providers.azure import AzureProvider
    from pydantic_ai.providers.ollama import OllamaProvider
    from pydantic_ai.providers.openai import OpenAIProvider

    provider: Any
    if endpoint.vendor == "azure":
        azure = AsyncAzureOpenAI(
            azure_endpoint=endpoint.url.removesuffix("/openai"),
            azure_deployment=endpoint.azure_deployment,
            api_version=endpoint.azure_version,
            **_options(endpoint, http),
        )
        provider = AzureProvider(openai_client=azure)
    else:
        kind = OllamaProvider if endpoint.vendor == "ollama" else OpenAIProvider
        provider = kind(
            openai_client=AsyncOpenAI(base_url=endpoint.url, **_options(endpoint, http))
        )
    # Every server knows `max_tokens`, and the models that refuse it are sent no limit.
    profile: Any = {"openai_chat_supports_max_completion_tokens": False}
    return OpenAIChatModel(endpoint.model_ref, provider=provider, profile=profile)


def _anthropic(endpoint: Endpoint, http: TolerantClient) -> Model:
    from anthropic import AsyncAnthropic
    from pydantic_ai.models.anthropic import AnthropicModel
    from pydantic_ai.providers.anthropic import AnthropicProvider

    client = AsyncAnthropic(base_url=endpoint.url.removesuffix("/v1"), **_options(endpoint, http))
    return AnthropicModel(endpoint.model_ref, provider=AnthropicProvider(anthropic_client=client))


def _google(endpoint: Endpoint, http: TolerantClient) -> Model:
    from pydantic_ai.models.google import GoogleModel
    from pydantic_ai.providers.google import GoogleProvider

    provider = GoogleProvider(
        api_key=endpoint.key, base_url=endpoint.url.removesuffix("/v1beta"), http_client=http
    )
    settings: Any = {"extra_headers": dict(endpoint.headers)}
    return GoogleModel(endpoint.model_ref, provider=provider, settings=settings)


_MODELS: dict[str, Callable[[Endpoint, TolerantClient], Model]] = {
    "anthropic": _anthropic,
    "google": _google,
}
