"""A project's search: its embedders, its index and its matchers."""

from __future__ import annotations

from collections.abc import Sequence

from oxy_nb.config.embedding import EmbeddingConfig
from oxy_nb.config.files import ProjectFiles
from oxy_nb.run import Run
from oxy_nb.search.embedders import Vectors, local_embedder
from oxy_nb.search.matcher import Entry, Matcher
from oxy_nb.search.store import Store, collection_name


class Search:
    def __init__(self, files: ProjectFiles) -> None:
        self._files = files
        self._cache: dict[str | None, tuple[list[Entry], Vectors]] = {}

    def embed(self, texts: Sequence[str], config: EmbeddingConfig | None, run: Run) -> Vectors:
        return local_embedder(config or EmbeddingConfig(), self._files).embed(texts, run)

    def build(
        self, collection: str, entries: Sequence[Entry], config: EmbeddingConfig | None, run: Run
    ) -> None:
        self.matcher(collection, entries, config, run)

    def matcher(
        self,
        collection: str | None,
        entries: Sequence[Entry],
        config: EmbeddingConfig | None,
        run: Run,
    ) -> Matcher:
        embedder = local_embedder(config or EmbeddingConfig(), self._files)
        rows = [(e.key, text) for e in entries for text in (*e.texts, e.name) if text]
        texts = [text for _, text in rows]
        known = self._cache.get(collection)
        if known and known[0] == list(entries):
            vectors = known[1]
        elif collection is None:
            vectors = embedder.embed(texts, run)
        else:
            store = Store(self._files.state_dir / "index")
            with store.locked(run):
                vectors = store.vectors(collection_name(collection), texts, embedder, run)
        self._cache[collection] = list(entries), vectors
        return Matcher(rows, vectors, lambda question: embedder.embed([question], run)[0])
