import os
import socket
import subprocess
import sys

import pytest

from oxy_nb.errors import Cancelled, ModelError
from oxy_nb.events import Notice, Progress
from oxy_nb.llm.download import cached, fetch
from oxy_nb.run import Run

REPO = "HuggingFaceTB/SmolLM2-135M-Instruct"
FILES = ["tokenizer.json", "config*.json"]


@pytest.fixture(autouse=True)
def empty_cache(monkeypatch, tmp_path):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))


def test_a_download_gives_its_size_first_and_happens_once(monkeypatch, capfd):
    events = []
    folder = fetch(REPO, FILES, Run(listener=events.append), "Or do not.")
    assert events[0] == Notice(f"Downloading {REPO} (2 MB), once. Or do not.")
    size = sum(file.stat().st_size for file in folder.iterdir())
    assert events[-1] == Progress(f"Downloaded {REPO}", size, size)
    assert "%|" not in capfd.readouterr().err
    monkeypatch.setattr("httpx2.Client.send", lambda *a, **k: pytest.fail("made a request"))
    assert fetch(REPO, FILES, Run()) == fetch(REPO, FILES[:1], Run()) == folder
    assert cached(REPO, ["tokenizer.json", "*.safetensors"]) is None


def test_stop_at_the_notice_downloads_nothing():
    run = Run(listener=lambda event: run.cancellation.cancel())
    with pytest.raises(Cancelled):
        fetch(REPO, FILES, run)
    assert cached(REPO, FILES) is None


def test_a_name_that_is_no_model_says_so():
    with pytest.raises(ModelError, match="neither a folder nor a model"):
        fetch("./models/my/model", FILES, Run())


def test_with_no_network_there_is_one_clear_message(tmp_path):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        hub = {"HF_ENDPOINT": f"http://127.0.0.1:{deaf.getsockname()[1]}"}
        script = (
            "from oxy_nb.llm.download import *\n"
            f"try: fetch({REPO!r}, {FILES}, Run())\n"
            "except ModelError as error: print(error)"
        )
        environment = {**os.environ, **hub, "HF_HUB_CACHE": str(tmp_path)}
        done = subprocess.run(
            [sys.executable, "-c", script], env=environment, capture_output=True, text=True
        )
    assert "Connect once to download it" in done.stdout
    assert done.stderr == ""
