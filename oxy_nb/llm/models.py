"""The one place that every model call passes."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from oxy_nb.config.embedding import EmbeddingConfig
from oxy_nb.config.files import ProjectFiles
from oxy_nb.config.models import ModelConfig
from oxy_nb.errors import ModelError, Unsupported
from oxy_nb.events import Progress
from oxy_nb.llm import vendors
from oxy_nb.llm.local import calls as local
from oxy_nb.llm.messages import Completion, Reply, Request, UserMessage
from oxy_nb.llm.prose import Prose
from oxy_nb.llm.replay.recorder import Recorder
from oxy_nb.llm.transcript import show_reply, show_request
from oxy_nb.results import Step, Usage
from oxy_nb.run import Run

if TYPE_CHECKING:
    from oxy_nb.llm.hosted.clients import Client


class Models:
    def __init__(self, files: ProjectFiles) -> None:
        self._files = files
        self._lock = threading.Lock()
        self._clients: dict[vendors.Endpoint, Client] = {}

    def resolve(self, name: str | None, run: Run) -> ModelConfig:
        """The run's model, else the named one, else the first listed, else the local model."""
        return vendors.resolve(run.model or name, self._files)

    def check(self, name: str | None, run: Run) -> None:
        """Raise what would stop a call, such as a missing key, and send nothing."""
        model = self.resolve(name, run)
        if model.vendor != vendors.LOCAL:
            vendors.endpoint_of(model, self._files.secrets)

    def needs_download(self, model: ModelConfig) -> bool:
        return model.vendor == vendors.LOCAL and not local.on_this_machine(model, self._files)

    def chat(self, request: Request, run: Run) -> Reply:
        """The recorded reply if it still holds, else the model's."""
        run.cancellation.check()
        model = self.resolve(request.model, run)
        prose = Prose(run, request.stream)
        step = Step("model", request.purpose, show_request(request))
        recorder = Recorder(request, model, self._files, run) if run.recording else None
        if recorder and (reply := recorder.replay()):
            step = replace(step, output=show_reply(reply), replayed=True)
        else:
            with prose.taken_back_on_failure():
                reply, step = self._live(partial(self._complete, model, request, prose), step, run)
            if recorder:
                if diff := recorder.diff(reply):
                    step = replace(step, diff=run.redact(diff))
                    run.warn("The SQL differs from the recorded SQL. The steps show the change.")
                recorder.keep(reply)
        prose.finish(reply.text)
        run.record(step)
        return reply

    def provider_tool(self, model: str | None, tool: str, prompt: str, run: Run) -> str:
        """What the model finds with one of its vendor's own tools, such as `web_search`."""
        config = self.resolve(model, run)
        if config.vendor == vendors.LOCAL:
            raise Unsupported(f"The provider tool `{tool}` needs a hosted model. Choose one.")
        client = self._client(vendors.endpoint_of(config, self._files.secrets))
        from oxy_nb.llm.hosted.calls import vendor_tool

        instructions = f"Use your {tool} tool for this request, and report what it gives."
        request = Request(model, instructions, messages=(UserMessage(prompt),))
        prose, timeout = Prose(run, shown=False), self._files.defaults.model_timeout
        reply, step = self._live(
            partial(vendor_tool, client, tool, request, prose, timeout),
            Step("model", tool, show_request(request)),
            run,
        )
        run.record(step)
        return reply.text

    def embed(self, config: EmbeddingConfig, texts: Sequence[str], run: Run) -> list[list[float]]:
        """Vectors from an OpenAI-style embeddings API."""
        client = self._client(vendors.embedding_endpoint(config, self._files.secrets))
        from oxy_nb.llm.hosted.calls import embed

        return embed(client, list(texts), config.n_dims, self._files.defaults.model_timeout, run)

    def close(self) -> None:
        with self._lock:
            clients, self._clients = self._clients, {}
        for client in clients.values():
            client.close()

    def _live(self, call: Callable[[Run], Completion], step: Step, run: Run) -> tuple[Reply, Step]:
        start = time.perf_counter()
        try:
            completion = call(run)
        except ModelError as error:
            run.record(replace(step, error=error.message, seconds=time.perf_counter() - start))
            raise
        if completion.cut_off and step.name in ("agent", "summary"):
            run.warn("The model's reply was cut off at its limit of length.")
        return completion.reply, replace(
            step,
            output=show_reply(completion.reply),
            seconds=time.perf_counter() - start,
            usage=Usage(1, completion.tokens, completion.cost),
        )

    def _complete(self, model: ModelConfig, request: Request, prose: Prose, run: Run) -> Completion:
        run.emit(Progress(f"Asking {model.name}"))
        if model.vendor == vendors.LOCAL:
            return local.chat(model, request, prose, self._files, run)
        client = self._client(vendors.endpoint_of(model, self._files.secrets))
        from oxy_nb.llm.hosted.calls import chat

        return chat(client, request, prose, self._files.defaults.model_timeout, run)

    def _client(self, endpoint: vendors.Endpoint) -> Client:
        from oxy_nb.llm.hosted.clients import Client

        with self._lock:
            if endpoint not in self._clients:
                self._clients[endpoint] = Client(endpoint)
            return self._clients[endpoint]
