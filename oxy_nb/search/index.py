"""A project's search: its embedders, its index and its matchers."""

from __future__ import annotations

import json
import threading
from collections import deque
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from oxy_nb.config.embedding import EmbeddingConfig
from oxy_nb.config.files import ProjectFiles
from oxy_nb.errors import ProjectError
from oxy_nb.run import Run
from oxy_nb.search.embedders import Embedder, Vectors, local_embedder
from oxy_nb.search.entries import Entry, Row, rows_of
from oxy_nb.search.matcher import Matcher
from oxy_nb.search.scorer import Scorer, fit
from oxy_nb.search.store import Store, collection_name, digest

if TYPE_CHECKING:
    from oxy_nb.llm.models import Models

# How much of what is stored to trust: the fitted arrays, only the vectors, or nothing.
_Reuse = Literal["fit", "vectors", "nothing"]

SCORERS_KEPT = 32
OXY_DEFAULT_MODEL = "text-embedding-3-small"


class _Kept(NamedTuple):
    key: tuple[str | None, str, str | None]
    entries: list[Entry]
    scorer: Scorer | None


class Search:
    def __init__(self, files: ProjectFiles) -> None:
        self._files = files
        self._lock = threading.Lock()
        self._kept: deque[_Kept] = deque(maxlen=SCORERS_KEPT)

    def embed(self, texts: Sequence[str], config: EmbeddingConfig | None, run: Run) -> Vectors:
        """One unit row for each text."""
        return self._embedder(config or EmbeddingConfig(), run).embed(texts, run)

    def matcher(
        self,
        collection: str | None,
        entries: Sequence[Entry],
        config: EmbeddingConfig | None,
        run: Run,
    ) -> Matcher:
        """The vectors are stored under `collection`, or with `None` only in memory."""
        settings = config or EmbeddingConfig()
        embedder = self._embedder(settings, run)
        return Matcher(
            self._scorer(collection, list(entries), settings, run, "fit"),
            lambda question: embedder.embed([question], run)[0],
            lambda: self._scorer(collection, list(entries), settings, run, "nothing"),
        )

    def build(
        self, collection: str, entries: Sequence[Entry], config: EmbeddingConfig | None, run: Run
    ) -> None:
        """Check the stored vectors against the entries, even if they are thought to be current."""
        self._scorer(collection, list(entries), config or EmbeddingConfig(), run, "vectors")

    def close(self) -> None:
        if "_models" in vars(self):
            self._models.close()

    @cached_property
    def _models(self) -> Models:
        from oxy_nb.llm.models import Models

        return Models(self._files)

    def _embedder(self, config: EmbeddingConfig, run: Run) -> Embedder:
        if config.embed_model == OXY_DEFAULT_MODEL and not (config.api_key or config.api_url):
            variable = config.key_var or "OPENAI_API_KEY"
            if not self._files.secrets.get(variable):
                message = (
                    f"{variable} is not set, so our own model stands in for {OXY_DEFAULT_MODEL}."
                )
                run.warn(config.located(message, "embed_model"))
                config = EmbeddingConfig()
        if not config.uses_api:
            return local_embedder(config, self._files)
        identity = f"{config.embed_model} {config.n_dims} {digest(config.api_url or '')}"
        return Embedder(identity, lambda texts, run: self._models.embed(config, texts, run))

    def _scorer(
        self,
        collection: str | None,
        entries: list[Entry],
        config: EmbeddingConfig,
        run: Run,
        reuse: _Reuse,
    ) -> Scorer | None:
        embedder = self._embedder(config, run)
        key = collection, embedder.identity, config.db_path
        with self._lock:
            for kept in self._kept:
                if reuse == "fit" and kept.key == key and kept.entries == entries:
                    # The next comparison is then of identities, which is much faster.
                    kept.entries[:] = entries
                    return kept.scorer
        scorer = None
        if rows := rows_of(entries, restate=embedder.is_default):
            arrays = collection and self._stored(collection, rows, config, run, reuse)
            if not arrays:
                texts = embedder.with_anchors([row.text for row in rows])
                arrays = fit(rows, embedder.embed(texts, run), run.cancellation)
            scorer = Scorer(entries, rows, arrays)
        with self._lock:
            for stale in [kept for kept in self._kept if collection and kept.key == key]:
                self._kept.remove(stale)
            self._kept.appendleft(_Kept(key, entries, scorer))
        return scorer

    def _stored(
        self, collection: str, rows: list[Row], config: EmbeddingConfig, run: Run, reuse: _Reuse
    ) -> dict[str, Any] | None:
        embedder, name = self._embedder(config, run), collection_name(collection)
        version = digest(json.dumps([embedder.identity, rows]))
        try:
            store = Store(self._folder(config, run))
            if reuse == "fit" and (arrays := store.fitted(name, version)):
                return arrays
            with store.locked(run):
                # Another process may have done the work while this one waited.
                if reuse == "fit" and (arrays := store.fitted(name, version)):
                    return arrays
                if reuse == "nothing":
                    store.clear(name, run)
                texts = embedder.with_anchors([row.text for row in rows])
                arrays = fit(rows, store.vectors(name, texts, embedder, run), run.cancellation)
                store.keep_fitted(name, version, arrays)
                return arrays
        except OSError as error:
            run.warn(f"The search index cannot be stored, so it is kept in memory: {error}.")
            return None

    def _folder(self, config: EmbeddingConfig, run: Run) -> Path:
        if config.db_path:
            try:
                return self._files.path(f"{config.db_path}/oxy_nb")
            except ProjectError as error:
                run.warn(config.located(f"`db_path` is ignored. {error.message}", "db_path"))
        return self._files.state_dir / "index"
