"""Turning text into unit vectors: the default ONNX model, any other local one, or an API."""

from __future__ import annotations

import functools
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from oxy_nb.config.embedding import EmbeddingConfig
from oxy_nb.config.files import ProjectFiles
from oxy_nb.errors import ModelError
from oxy_nb.events import Progress
from oxy_nb.llm.download import fetch
from oxy_nb.run import Run

Vectors = NDArray[np.float32]

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
DEFAULT_NAMES = {None, DEFAULT_MODEL, "all-MiniLM-L6-v2", "sentence-transformers/all-MiniLM-L6-v2"}
ONNX_FILE = "onnx/model_quantized.onnx"
# What the model was trained on; the rest of a longer text is not read.
MAX_TOKENS = 256
BATCH = 128
ANCHORS = [
    "When do the swallows fly south?",
    "recipe for lentil soup",
    "My violin has a broken string.",
    "Explain how glaciers carve valleys",
    "Who won the chess final?",
    "the spelling of Latin verbs",
]

_loading = threading.Lock()
_loaded: dict[str, Any] = {}


@dataclass(frozen=True)
class Embedder:
    # Vectors can be compared only if this is the same.
    identity: str
    encode: Callable[[Sequence[str], Run], Any]
    dimensions: int | None = None

    def embed(self, texts: Sequence[str], run: Run) -> Vectors:
        if len(distinct := list(dict.fromkeys(texts))) < len(texts):
            places = {text: place for place, text in enumerate(distinct)}
            return self.embed(distinct, run)[[places[text] for text in texts]]
        batches = []
        for start in range(0, len(texts), BATCH):
            run.cancellation.check()
            if len(texts) > BATCH:
                run.emit(Progress(f"Indexing: {start:,} of {len(texts):,} texts"))
            batches.append(np.asarray(self.encode(texts[start : start + BATCH], run), np.float32))
        if not batches:
            return np.zeros((0, 0), np.float32)
        vectors = np.concatenate(batches)[:, : self.dimensions]
        if not (np.isfinite(vectors).all() and vectors.any(axis=1).all()):
            raise ModelError("The embedding model gave an empty vector. Check `embed_model`.")
        return unit(vectors)

    @property
    def is_default(self) -> bool:
        return self.encode is _encode_onnx

    def with_anchors(self, texts: list[str]) -> list[str]:
        """Texts, and then those that show how alike another model finds unrelated things."""
        return texts if self.is_default else texts + ANCHORS


def unit(vectors: Vectors) -> Vectors:
    scaled: Vectors = vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)
    return scaled


def local_embedder(config: EmbeddingConfig, files: ProjectFiles) -> Embedder:
    name = config.embed_model
    if name is None or name in DEFAULT_NAMES:
        # An `n_dims` with no `embed_model` was meant for Oxy's default model, not for ours.
        dimensions = config.n_dims if name else None
        return Embedder(f"{DEFAULT_MODEL} {dimensions}", _encode_onnx, dimensions)
    folder = files.root / Path(name).expanduser()
    source = str(folder) if folder.is_dir() else name
    encode = functools.partial(_encode_transformer, source)
    return Embedder(f"{name} {config.n_dims}", encode, config.n_dims)


def _once(name: str, load: Callable[[], Any]) -> Any:
    """A model is loaded once a process, however many projects use it."""
    if name not in _loaded:
        with _loading:
            if name not in _loaded:
                _loaded[name] = load()
    return _loaded[name]


def _load_onnx(run: Run) -> tuple[Any, Any]:
    import onnxruntime
    from tokenizers import Tokenizer

    folder = fetch(DEFAULT_MODEL, [ONNX_FILE, "tokenizer.json"], run)
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    try:
        tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        session = onnxruntime.InferenceSession(
            folder / ONNX_FILE, options, providers=["CPUExecutionProvider"]
        )
    except Exception as error:
        raise _unloadable(DEFAULT_MODEL, folder, error) from None
    tokenizer.no_padding()
    tokenizer.enable_truncation(MAX_TOKENS)
    return tokenizer, session


def _encode_onnx(texts: Sequence[str], run: Run) -> list[Vectors]:
    tokenizer, session = _once(DEFAULT_MODEL, lambda: _load_onnx(run))
    vectors = []
    # One at a time: int8 scales are shared by a batch, so a vector would depend on its neighbours.
    for text in texts:
        ids = np.array([tokenizer.encode(text).ids], np.int64)
        inputs = {"attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        vectors.append(session.run(None, {"input_ids": ids, **inputs})[0][0].mean(axis=0))
    return vectors


def _load_transformer(source: str, run: Run) -> Any:
    folder = Path(source)
    if not folder.is_absolute():
        repo = source if "/" in source else f"sentence-transformers/{source}"
        folder = fetch(repo, ["*.safetensors", "*.json", "*.txt", "*.model"], run)
    run.emit(Progress(f"Loading {source}"))
    from sentence_transformers import SentenceTransformer
    from transformers.utils.logging import disable_progress_bar

    disable_progress_bar()
    try:
        return SentenceTransformer(str(folder), local_files_only=True)
    except Exception as error:
        raise _unloadable(source, folder, error) from None


def _encode_transformer(source: str, texts: Sequence[str], run: Run) -> Any:
    model = _once(source, lambda: _load_transformer(source, run))
    # Its tokenizer is set up anew on each call, so two threads must not share it.
    with _loading:
        return model.encode(list(texts), show_progress_bar=False)


def _unloadable(name: str, folder: Path, error: Exception) -> ModelError:
    return ModelError(
        f"The embedding model {name} cannot be loaded: {error}. Check `embed_model`; "
        f"if its files are damaged, they are in {folder}."
    )
