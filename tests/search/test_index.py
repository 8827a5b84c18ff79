import json
import random
import subprocess
import sys
import zlib

import chromadb
import numpy as np
import pytest

from oxy_nb import Project
from oxy_nb.config.embedding import EmbeddingConfig
from oxy_nb.config.files import ProjectFiles
from oxy_nb.errors import ModelError
from oxy_nb.run import Run
from oxy_nb.search.index import Search
from oxy_nb.search.matcher import Entry

ENTRIES = [
    Entry("money", (), examples=("revenue by month", "total sales")),
    Entry("sky", (), examples=("will it rain",)),
]
ROUTER = "name: front desk\nroutes: [q.sql]\nstrategies: [semantic]\n"
QUERY = "/*\noxy: {embed: revenue by month}\n*/ select 1"


@pytest.fixture(autouse=True)
def project_folder(write):
    write({"config.yml": "models: []", "q.sql": QUERY})


@pytest.fixture
def api(model):
    """An embeddings API that counts words, with `api.size` dimensions."""

    def vector(text):
        words = [zlib.crc32(word.encode()) % model.size for word in text.split()]
        return np.bincount(words, minlength=model.size).tolist()

    def embed(handler):
        model.then(embed)
        data = [{"index": i, "embedding": vector(t)} for i, t in enumerate(handler.body["input"])]
        usage = {"prompt_tokens": 1, "total_tokens": 1}
        handler.respond(json.dumps({"data": data, "model": "words", "usage": usage}))

    model.size = 64
    model.settings = EmbeddingConfig(embed_model="words", api_url=model.url, api_key="none")
    return model.then(embed)


def best(root, question="revenue by month", entries=ENTRIES, config=None, run=None):
    """The best entry, as a new process would find it."""
    matcher = Search(ProjectFiles(root)).matcher("test", entries, config, run or Run())
    return matcher.rank(question, 1)[0].key


def collections(folder):
    with chromadb.PersistentClient(folder, chromadb.Settings(anonymized_telemetry=False)) as client:
        return {collection.name: collection.count() for collection in client.list_collections()}


def test_a_vector_does_not_depend_on_the_texts_beside_it(files):
    search = Search(files)
    together = search.embed(["tea", "a much longer text about coffee", "tea"], None, Run())
    assert np.array_equal(together[[0, 2]], search.embed(["tea"] * 2, None, Run()))
    assert np.allclose(np.linalg.norm(together, axis=1), 1)


def test_only_changed_texts_are_embedded_again_and_old_ones_are_dropped(root, api):
    best(root, config=api.settings)
    before = collections(root / ".oxy_nb/index")
    api.requests.clear()
    edited = [ENTRIES[0], Entry("sky", (), examples=("will it snow",))]
    assert best(root, "snow", edited, api.settings) == "sky"
    assert [request["input"] for request in api.requests] == [["will it snow"], ["snow"]]
    assert collections(root / ".oxy_nb/index") == before


def test_another_model_or_size_rebuilds_the_index(root, api):
    run = Run()
    assert best(root, run=run) == best(root, config=api.settings, run=run) == "money"
    api.size = 32
    assert best(root, config=api.settings, run=run) == "money"
    api.size = 48
    assert best(root, "new", [*ENTRIES, Entry("new", ("new",))], api.settings, run) == "new"
    assert best(root, run=run) == "money"
    assert run.warnings == []


def test_a_failing_embeddings_api_is_an_error_and_no_damage(root, model):
    best(root)
    config, run = EmbeddingConfig(embed_model="x", api_url=model.url, api_key="none"), Run()
    with pytest.raises(ModelError):
        best(root, config=config, run=run)
    assert run.warnings == []


@pytest.mark.parametrize("files_hit", ["*", "chroma.sqlite3", "*.npz", "*.bin"])
@pytest.mark.parametrize("left", [0, 0.5])
def test_a_damaged_index_is_rebuilt(root, files_hit, left):
    best(root)
    for path in (root / ".oxy_nb/index").rglob(files_hit):
        if path.is_file():
            kept = path.read_bytes()[: int(left * path.stat().st_size)]
            path.write_bytes(kept + random.Random(0).randbytes(200))
    assert best(root) == "money"
    assert best(root, "tea", [*ENTRIES, Entry("tea", ("tea",))]) == "tea"
    assert collections(root / ".oxy_nb/index") == {"test": 4}


def test_an_index_that_cannot_be_written_is_kept_in_memory(root, write):
    write({"blocked": "a file, not a folder"})
    run = Run()
    assert best(root, config=EmbeddingConfig(db_path="blocked"), run=run) == "money"
    assert "kept in memory" in run.warnings[0]


def test_db_path_and_table_move_the_index_and_spare_a_lancedb_table(root, write):
    keys = "db_path: .lancedb\ntable: docs\n"
    write({"main.agent.yml": ROUTER.replace("front desk", "desk") + keys})
    write({".lancedb/desk-routing/data.lance": "theirs"})
    assert Project(root).route("revenue by month").verified
    assert list(collections(root / ".lancedb/oxy_nb")) == ["desk-docs-routing"]
    assert [path.name for path in (root / ".lancedb/desk-routing").iterdir()] == ["data.lance"]


def test_a_db_path_outside_the_project_is_not_written_to(root, write):
    write({"main.agent.yml": ROUTER + "db_path: ../elsewhere"})
    assert "db_path" in Project(root).route("revenue by month").warnings[0]
    assert not (root.parent / "elsewhere").exists()


def test_oxys_default_model_needs_no_key(root, write):
    for keys in "n_dims: 512", "embed_model: text-embedding-3-small":
        write({"main.agent.yml": ROUTER + keys})
        assert Project(root).route("revenue by month").verified


def test_a_hosted_embedding_model_uses_the_endpoint_of_the_routers_model(root, write, api):
    keys = "model: scripted\nembed_model: text-embedding-3-large\nn_dims: 64"
    write({"config.yml": f"models: [{api.config}]", "main.agent.yml": ROUTER + keys})
    assert Project(root).route("revenue by month").verified
    assert (api.requests[0]["model"], api.requests[0]["dimensions"]) == (
        "text-embedding-3-large",
        64,
    )


def test_a_decision_on_a_current_index_imports_nothing_heavy_and_needs_no_network(root, write):
    write({"main.agent.yml": ROUTER})
    Project(root).route("revenue by month")
    script = """
import sys
sys.addaudithook(lambda event, _: event == "socket.connect" and print("connected"))
import oxy_nb
assert oxy_nb.Project(sys.argv[1]).route("revenue by month").verified
print(*{"chromadb", "duckdb", "pandas", "pydantic_ai", "scipy", "torch"} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", script, root], text=True).strip() == ""
