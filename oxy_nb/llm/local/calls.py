"""One call to a local model, which is downloaded and loaded when it is first needed."""

from __future__ import annotations

import threading
from pathlib import Path
from typing import TYPE_CHECKING

from oxy_nb.config.files import ProjectFiles
from oxy_nb.config.models import ModelConfig
from oxy_nb.errors import ModelError, OxyError
from oxy_nb.events import Progress
from oxy_nb.llm.download import cached, fetch
from oxy_nb.llm.messages import Completion, Request
from oxy_nb.llm.prose import Prose
from oxy_nb.llm.vendors import hosted_alternative
from oxy_nb.run import Run

if TYPE_CHECKING:
    from oxy_nb.llm.local.engine import Engine

# Weights as safetensors only, since a pickle can run code.
MODEL_FILES = (
    "model*.safetensors",
    "model.safetensors.index.json",
    "config.json",
    "generation_config.json",
    "chat_template.jinja",
    "tokenizer*",
    "special_tokens_map.json",
)
MAX_LOADED = 2

# One reply at a time: it takes every core anyway.
_lock = threading.Lock()
# For the whole process; the most recently used comes last.
_engines: dict[Path, Engine] = {}


def chat(
    model: ModelConfig, request: Request, prose: Prose, files: ProjectFiles, run: Run
) -> Completion:
    while not _lock.acquire(timeout=0.1):
        run.cancellation.check()
    try:
        engine = _engine(model, files, run)
        return engine.complete(request, prose, files.defaults.model_timeout, run)
    except OxyError:
        raise
    except Exception as error:
        # A damaged or unsupported model fails in whichever library meets it first.
        cause = (str(error).strip() or type(error).__name__).splitlines()[0].rstrip(".")
        raise ModelError(
            f"The local model {model.model_ref} cannot run: {cause}. "
            "Check that its files are whole and that it fits in memory, or choose another model."
        ) from error
    finally:
        _lock.release()


def on_this_machine(model: ModelConfig, files: ProjectFiles) -> Path | None:
    folder = files.root / Path(model.model_ref).expanduser()
    return folder if folder.is_dir() else cached(model.model_ref, MODEL_FILES)


def _engine(model: ModelConfig, files: ProjectFiles, run: Run) -> Engine:
    if (folder := on_this_machine(model, files)) is None:
        folder = fetch(model.model_ref, MODEL_FILES, run, hosted_alternative(files.secrets))
    if (engine := _engines.pop(folder, None)) is None:
        run.emit(Progress(f"Loading {model.model_ref}"))
        from oxy_nb.llm.local.engine import Engine

        run.cancellation.check()
        if len(_engines) >= MAX_LOADED:
            del _engines[next(iter(_engines))]
        engine = Engine(folder, model.model_ref, run)
    _engines[folder] = engine
    return engine
