"""The vectors on disk, in Chroma. It is a cache: locked while in use, and rebuilt if damaged."""

from __future__ import annotations

import hashlib
import io
import re
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from oxy_nb import __version__
from oxy_nb.config.storage import stamp, write_atomically
from oxy_nb.events import Progress
from oxy_nb.run import Run
from oxy_nb.search.embedders import Embedder, Vectors

FORMAT = 1
# Below the most that Chroma takes in one call.
BATCH = 4000
# We score in memory, so Chroma's own search graph is made as cheap as it can be.
_UNSEARCHED = {"hnsw": {"ef_construction": 2, "max_neighbors": 2}}
_CHROMA_FILE = re.compile(r"chroma\.sqlite3.*|[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:32]


def collection_name(name: str) -> str:
    """The name itself if Chroma accepts it, else a near one that no other name gives."""
    plain = re.sub(r"[^A-Za-z0-9_-]+", "_", name)[-100:].strip("_-")
    return name if plain == name and len(name) >= 3 else f"{digest(name)[:8]}-{plain or 'index'}"


class Store:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    @contextmanager
    def locked(self, run: Run) -> Iterator[None]:
        """Two processes with one Chroma folder open would corrupt it."""
        from filelock import FileLock, Timeout

        if not (self.folder / ".gitignore").exists():
            write_atomically(self.folder / ".gitignore", "*\n")
        lock = FileLock(self.folder / "index.lock")
        while not lock.is_locked:
            run.cancellation.check()
            try:
                lock.acquire(timeout=0.3)
            except Timeout:
                run.emit(Progress("Waiting for another process to finish indexing"))
        try:
            yield
        finally:
            lock.release()

    def fitted(self, name: str, version: str) -> dict[str, Any] | None:
        """What was worked out from these very vectors. Reading it spares opening Chroma."""
        try:
            if (self.folder / "chroma.stamp").read_text() != self._chroma_stamp():
                return None
            with np.load(self.folder / f"{name}.npz") as stored:
                if str(stored["version"]) == f"{FORMAT} {__version__} {version}":
                    return dict(stored)
        except Exception:
            # However the file is damaged, the answer is to make it again.
            return None
        return None

    def keep_fitted(self, name: str, version: str, arrays: dict[str, Any]) -> None:
        content = io.BytesIO()
        np.savez(content, version=f"{FORMAT} {__version__} {version}", **arrays)
        write_atomically(self.folder / f"{name}.npz", content.getvalue())
        write_atomically(self.folder / "chroma.stamp", self._chroma_stamp())

    def clear(self, name: str, run: Run) -> None:
        self._use(name, {"format": FORMAT}, _read, run)

    def vectors(self, name: str, texts: Sequence[str], embedder: Embedder, run: Run) -> Vectors:
        """Make a collection hold just these texts, and give their vectors. Needs the lock."""
        wanted = {digest(text): text for text in texts}
        about = {"format": FORMAT, "model": embedder.identity}
        known: dict[str, Vectors] = self._use(name, about, _read, run)
        new = [key for key in wanted if key not in known]
        found = dict(zip(new, embedder.embed([wanted[key] for key in new], run), strict=True))
        if len({len(vector) for vector in (known | found).values()}) > 1:
            # The same name now stands for a model of another size.
            self.clear(name, run)
            return self.vectors(name, texts, embedder, run)
        found |= known
        if wanted.keys() != known.keys():
            self._use(name, about, lambda collection: _write(collection, wanted, found), run)
        return np.array([found[digest(text)] for text in texts], np.float32)

    def _chroma_stamp(self) -> str:
        return str(stamp(self.folder / "chroma.sqlite3"))

    def _use(self, name: str, about: dict[str, Any], work: Callable[[Any], Any], run: Run) -> Any:
        try:
            return self._open(name, about, work)
        except BaseException as error:
            # A panic in Chroma's Rust core is no `Exception`.
            if isinstance(error, KeyboardInterrupt | SystemExit):
                raise
        run.warn("The search index was damaged, so it was built again.")
        for path in self.folder.iterdir():
            if _CHROMA_FILE.fullmatch(path.name):
                shutil.rmtree(path) if path.is_dir() else path.unlink()
        try:
            return self._open(name, about, work)
        except Exception as error:
            raise OSError(str(error)) from error

    def _open(self, name: str, about: dict[str, Any], work: Callable[[Any], Any]) -> Any:
        import chromadb

        # Chroma would otherwise take its settings from the environment and from .env.
        settings = chromadb.Settings(
            anonymized_telemetry=False,
            chroma_api_impl="chromadb.api.rust.RustBindingsAPI",
            chroma_otel_collection_endpoint="",
            _env_file=None,
        )
        with chromadb.PersistentClient(str(self.folder), settings) as client:
            options = {"embedding_function": None, "configuration": _UNSEARCHED}
            collection = client.get_or_create_collection(name, metadata=about, **options)
            if collection.metadata != about:
                client.delete_collection(name)
                collection = client.create_collection(name, metadata=about, **options)
            return work(collection)


def _read(collection: Any) -> dict[str, Vectors]:
    known: dict[str, Vectors] = {}
    for offset in range(0, collection.count(), BATCH):
        page = collection.get(include=["embeddings"], limit=BATCH, offset=offset)
        vectors = np.asarray(page["embeddings"], np.float32)
        if not np.allclose(np.linalg.norm(vectors, axis=1), 1, atol=1e-3):
            raise ValueError("these are not the unit vectors that were stored")
        known.update(zip(page["ids"], vectors, strict=True))
    return known


def _write(collection: Any, wanted: dict[str, str], vectors: dict[str, Vectors]) -> None:
    stored = set(collection.get(include=[])["ids"])
    stale, new = list(stored - wanted.keys()), [key for key in wanted if key not in stored]
    for start in range(0, len(stale), BATCH):
        collection.delete(stale[start : start + BATCH])
    for start in range(0, len(new), BATCH):
        keys = new[start : start + BATCH]
        collection.add(keys, embeddings=np.array([vectors[key] for key in keys]))
