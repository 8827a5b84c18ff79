import textwrap

import pytest

from oxy_nb.config.files import ProjectFiles

pytest_plugins = ["tests.scripted_model"]


@pytest.fixture(autouse=True)
def no_real_keys(monkeypatch, tmp_path_factory):
    """No test reaches a vendor, or leaves state in the user's cache."""
    for vendor in "OPENAI", "ANTHROPIC", "GOOGLE", "GEMINI", "AZURE_OPENAI":
        monkeypatch.delenv(f"{vendor}_API_KEY", raising=False)
    monkeypatch.setenv("OXY_NB_CACHE", str(tmp_path_factory.getbasetemp() / "user-cache"))


@pytest.fixture
def root(tmp_path):
    folder = tmp_path / "project"
    folder.mkdir()
    return folder


@pytest.fixture
def write(root):
    """`write({path: text or bytes})` puts files under `root`, and returns `root`."""

    def write(contents):
        for path, content in contents.items():
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            if isinstance(content, str):
                content = textwrap.dedent(content).lstrip("\n").encode()
            (root / path).write_bytes(content)
        return root

    return write


@pytest.fixture
def files(root):
    return ProjectFiles(root)
