import json

import pytest

from oxy_nb.agent.tools import retrieval

DOCS = {
    "docs/refunds.md": "Customers get their money back within 30 days of a purchase.",
    "docs/deep/office.txt": "The office kitchen is cleaned on Fridays.",
}
QUERY = """
    /*
    oxy:
      database: shop
      embed: [which nation buys the most]
    */
    select c, sum(a) from t group by 1
"""


def agent(src="docs/**/*", extra="top_k: 1"):
    return f"tools: [{{name: find, type: retrieval, src: ['{src}'], {extra}}}]"


def passages(bench):
    project = bench.project
    file = project.files.agent("main.agent.yml")
    return retrieval.search(file.tools[0], "anything", file, project.resources, project.new_run())


def test_documents_are_indexed_on_first_use_and_follow_edits(bench, root):
    bench.open(agent(), DOCS)
    assert bench.call("find", query="refunds") == f"[docs/refunds.md]\n{DOCS['docs/refunds.md']}"
    (root / "docs/refunds.md").unlink()
    bench.write({"docs/returns.md": "Refunds now take 60 days."})
    assert "60 days" in bench.call("find", question="refunds")


def test_a_long_file_is_found_by_its_middle_and_comes_back_as_a_chunk(bench):
    filler = [f"Shelf {n} in the warehouse holds spare parts and boxes." for n in range(80)]
    text = "\n\n".join(
        [*filler[:40], "Parental leave lasts sixteen weeks, fully paid.", *filler[40:]]
    )
    bench.open(agent(), {"docs/handbook.md": text})
    told = bench.call("find", query="How much time off after having a baby?")
    assert "sixteen weeks" in told
    assert told.startswith("[docs/handbook.md:")
    assert len(told) < 1000


def test_chunks_lose_no_text_and_rows_keep_their_header(bench):
    unbroken, rows = "字" * 2000, [f"item {n},{n}" for n in range(200)]
    files = {"docs/a.txt": unbroken, "docs/b.csv": "\n".join(["name,n", *rows])}
    bench.open(agent(extra="top_k: 99"), files)
    found = sorted(passages(bench), key=lambda passage: passage.line)
    assert "".join(p.text for p in found if p.path == "docs/a.txt") == unbroken
    tables = [p.text.split("\n") for p in found if p.path == "docs/b.csv"]
    assert {table[0] for table in tables} == {"name,n"}
    assert [row for table in tables for row in table[1:]] == rows


def test_sql_and_yaml_are_found_by_what_they_say_of_themselves_and_come_back_whole(bench):
    flow = "description: x\nretrieval: {include: [staff holiday calendar]}\ntasks: [q7]"
    bench.open(agent("docs"), DOCS | {"docs/q.sql": QUERY, "docs/f.workflow.yml": flow})
    assert "select c, sum(a)" in bench.call("find", query="top country by purchases")
    assert flow in bench.call("find", query="when are employees on vacation")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_text_is_read_however_it_was_saved(bench, encoding):
    bench.open(agent(), {"docs/a.txt": "Café prices rose by 5 €.\r\nTea too.".encode(encoding)})
    assert [p.text for p in passages(bench)] == ["Café prices rose by 5 €.\nTea too."]


def test_binary_files_keys_and_links_out_of_the_root_are_left_out(bench, root):
    outside = root.with_name("outside.md")
    outside.write_text("hunter2 outside")
    files = {
        "note.md": "A note, with a stray NUL.\0",
        "logo.png": b"\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR",
        "empty.md": "",
        ".env": "KEY=hunter2",
        "secrets.yml": "token: hunter2",
        "prod.env": "KEY=hunter2",
        "account.json": '{"private_key": "-----BEGIN PRIVATE KEY-----hunter2"}',
        "other.agent.yml": "tools:\n- type: retrieval\n  api_key: hunter2",
    }
    bench.open("tools: [{name: find, type: retrieval, src: ['*', .env], top_k: 99}]", files)
    (root / "out.md").symlink_to(outside)
    (root / "in.md").symlink_to(root / ".env")
    (root / "settings.md").symlink_to(root / "config.yml")
    assert {p.path for p in passages(bench)} == {"note.md", "main.agent.yml", "other.agent.yml"}
    assert "hunter2" not in bench.call("find", query="key")


def test_no_rows_or_samples_are_sent_when_only_the_schema_is_shared(bench):
    files = {
        "data/people.json": '[{"name": "Zorblatt"}]',
        "data/orders.sem.yml": "table: orders\ndimensions: [{name: buyer, sample: [Zorblatt]}]",
    }
    bench.open(agent("data/*", "top_k: 9"), files, "{share_with_model: schema}")
    assert "buyer" in bench.call("find", query="names of people and countries")
    assert "Zorblatt" not in bench.sent
    assert "Peru" not in bench.sent


def test_the_instructions_can_retrieve_for_the_question(bench):
    bench.open("", DOCS | {"b.agent.yml": "prompt: 'Hints: {{ tools.find }}'\n" + agent()})
    assert "cleaned on Fridays" in bench.project.prompt("b", "Who washes the dishes?")


def test_a_pattern_that_matches_nothing_warns_and_the_run_goes_on(bench):
    bench.open(agent("nowhere/*"))
    assert "no documents" in bench.call("find", query="refunds")
    assert any("finds no text file" in warning for warning in bench.answer.warnings)


def test_oxys_default_embedding_model_needs_no_key_and_build_counts_the_passages(bench, root):
    bench.open(agent(extra="embed_model: text-embedding-3-small, n_dims: 512, db_path: v"), DOCS)
    project = bench.project
    file = project.files.agent("main.agent.yml")
    assert retrieval.build(file.tools[0], file, project.resources, project.new_run()) == 2
    assert [path.name for path in (root / "v").iterdir()] == ["oxy_nb"]


def test_a_named_endpoint_embeds_with_the_named_key(bench, model):
    seen = []

    def embed(handler):
        seen.append((handler.headers["Authorization"], handler.body["dimensions"]))
        vectors = [[1, 0] if "kitchen" in t or t == "?" else [0, 1] for t in handler.body["input"]]
        data = [{"index": n, "embedding": v, "object": "embedding"} for n, v in enumerate(vectors)]
        usage = {"prompt_tokens": 1, "total_tokens": 1}
        handler.respond(json.dumps({"object": "list", "model": "m", "data": data, "usage": usage}))

    extra = f"top_k: 1, api_url: '{model.url}', key_var: EMBED_KEY, embed_model: m, n_dims: 2"
    bench.open(agent(extra=extra), DOCS | {".env": "EMBED_KEY=key-123456"})
    model.calls("find", query="?").then(embed).then(embed).says("Done.")
    bench.ask()
    assert "kitchen" in bench.told[0]
    assert set(seen) == {("Bearer key-123456", 2)}
