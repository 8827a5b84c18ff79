"""Models from the Hugging Face Hub, downloaded once."""

from __future__ import annotations

import os
import time
from collections.abc import Sequence
from contextlib import suppress
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

from oxy_nb.errors import Cancelled, ModelError
from oxy_nb.events import Notice, Progress
from oxy_nb.run import Run

HUB_TIMEOUT_SECONDS = 10
SECONDS_BETWEEN_EVENTS = 0.2


def fetch(repo: str, patterns: Sequence[str], run: Run, advice: str = "") -> Path:
    """The folder that holds a model's files that match `patterns`.

    The first pattern names what the model cannot do without. `advice` is shown before a download.
    """
    if folder := cached(repo, patterns):
        return folder
    try:
        return _download(repo, patterns, run, advice)
    except (Cancelled, ModelError):
        raise
    except Exception as error:
        # The downloader may wrap the exception that stopped it.
        run.cancellation.check()
        raise ModelError(f"{_explain(repo, error)} {advice}".strip()) from None


def cached(repo: str, patterns: Sequence[str]) -> Path | None:
    """The model's folder if its download is complete. This makes no request."""
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    from huggingface_hub.constants import HF_HUB_CACHE

    # Files that are named in full need only the cache's layout, which saves a slow import.
    with suppress(OSError, ValueError):
        entry = Path(HF_HUB_CACHE, f"models--{repo.replace('/', '--')}")
        folder = entry / "snapshots" / (entry / "refs" / "main").read_text()
        if all((folder / pattern).is_file() for pattern in patterns):
            return folder
    from huggingface_hub import snapshot_download

    try:
        found = snapshot_download(repo, allow_patterns=list(patterns), local_files_only=True)
    except (OSError, ValueError):
        return None
    return Path(found) if any(Path(found).glob(patterns[0])) else None


def _download(repo: str, patterns: Sequence[str], run: Run, advice: str) -> Path:
    from huggingface_hub import RepoFile, list_repo_tree, model_info, snapshot_download

    # The only request here that takes a time-out, so it goes first and finds a dead network.
    model_info(repo, timeout=HUB_TIMEOUT_SECONDS)
    listed = (file for file in list_repo_tree(repo, recursive=True) if isinstance(file, RepoFile))
    wanted = [file for file in listed if any(fnmatch(file.path, p) for p in patterns)]
    if not any(fnmatch(file.path, patterns[0]) for file in wanted):
        raise ModelError(f"{repo} has no file {patterns[0]}. Choose another model.")
    total = sum(file.size for file in wanted)
    run.emit(Notice(f"Downloading {repo} ({_size(total)}), once. {advice}".strip()))
    run.cancellation.check()
    bar = _progress_bar(f"Downloading {repo}", total, run)
    folder = snapshot_download(repo, allow_patterns=list(patterns), tqdm_class=bar)
    run.emit(Progress(f"Downloaded {repo}", total, total))
    return Path(folder)


def _progress_bar(text: str, total: int, run: Run) -> Any:
    """A tqdm class that draws nothing, reports to the run, and stops with it."""
    from huggingface_hub.utils.tqdm import tqdm

    class Bar(tqdm):
        # Shared, because the Hub keeps two bars of bytes: those received and those written.
        furthest = 0
        reported = 0.0

        def __init__(self, *args: Any, **options: Any) -> None:
            self.counts_bytes = options.get("unit") == "B"
            super().__init__(*args, **{**options, "disable": True})

        def update(self, n: float | None = 1) -> None:
            run.cancellation.check()
            self.n += n or 0
            if self.counts_bytes and time.monotonic() - Bar.reported > SECONDS_BETWEEN_EVENTS:
                Bar.furthest, Bar.reported = max(Bar.furthest, int(self.n)), time.monotonic()
                run.emit(Progress(text, min(Bar.furthest, total), total))

    return Bar


def _size(count: int) -> str:
    return f"{count / 1e9:.1f} GB" if count >= 1e9 else f"{max(1, round(count / 1e6))} MB"


def _explain(repo: str, error: Exception) -> str:
    from huggingface_hub.errors import HFValidationError

    status = getattr(getattr(error, "response", None), "status_code", None)
    if isinstance(error, HFValidationError) or status in (401, 403, 404):
        return (
            f"`{repo}` is neither a folder nor a model that the Hugging Face Hub offers you. "
            "Check its spelling; a gated model also needs HF_TOKEN."
        )
    if isinstance(error, OSError) and error.strerror and not isinstance(error, ConnectionError):
        return f"{repo} could not be saved: {error.strerror}. HF_HOME chooses another folder."
    return (
        f"{repo} is not on this machine yet, and the Hugging Face Hub cannot be reached "
        f"({type(error).__name__}). Connect once to download it; it then works offline."
    )
