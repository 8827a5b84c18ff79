import pytest

from oxy_nb import OxyError
from oxy_nb.config.files import ProjectFiles
from oxy_nb.config.yaml_source import dump_yaml, parse_yaml

AGENT = "model: m\ndescription: Café\nsystem_instructions: |\n  One\n  Two\n"
QUERY = "/*\noxy:\n  database: db\n  embed: [Café sales]\n*/\nselect 1 /* one */\n"


def test_the_root_is_the_nearest_folder_with_a_config(write):
    root = write({"config.yml": "", "a/b/c.txt": ""})
    assert ProjectFiles(root / "a/b").root == root


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_files_saved_on_windows_read_the_same(write, files, encoding):
    for name, text in ("a.agent.yml", AGENT), ("q.sql", QUERY):
        write({name: text.replace("\n", "\r\n").encode(encoding)})
    agent, query = files.agent("a.agent.yml"), files.query("q.sql")
    assert (agent.description, agent.system_instructions) == ("Café", "One\nTwo\n")
    assert (query.header.examples, query.sql) == (["Café sales"], "select 1 /* one */")


@pytest.mark.parametrize(
    "header",
    [
        "/*\noxy:\n  database: db\n  embed: a\n*/",
        "/*\n*oxy:\n*  database: db\n*  embed: [a]\n*/",
        "/**\n * oxy:\n *   database: db\n *   embed: a\n */",
        "/* oxy: {database: db, embed: a} */",
        "/* oxy:\n  database: db\n  embed: a */",
        "/* A: b */\n/*\nWhat it's for: sales: all\noxy:\n  database: db\n  embed: a\n*/",
        "/*\noxy:\n  database: db\n  embed: b\n  retrieval: {include: [a]}\n*/",
    ],
)
def test_every_form_of_header_is_read(write, files, header):
    write({"q.sql": header + "\nselect 1"})
    query = files.query("q.sql")
    assert (query.header.database, query.header.examples) == ("db", ["a"])
    assert query.sql.endswith("select 1") and "oxy" not in query.sql


def test_an_unknown_key_warns_with_its_line_and_the_nearest_known_one(write, files):
    write({"a.agent.yml": AGENT + "max_tool_call: 3\n"})
    assert files.agent("a.agent.yml").warnings == [
        "a.agent.yml:6: Unknown key `max_tool_call` is ignored. Did you mean `max_tool_calls`?"
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (AGENT + "max_tool_calls: many", r":6: `max_tool_calls`: .*integer"),
        (AGENT + "context:\n  - name: c\n    type: file", r":7: `src` is missing from `context"),
        (AGENT + "model: n", ":6: .*`model` is given twice"),
        (AGENT + "context:\n\t- a", ":7: .*spaces, not tabs"),
        ("model: m\nprompt: {{ x }} y", ":2: .*quotes"),
        ("- a", "must hold `key: value` pairs"),
        ("", "`system_instructions` is missing"),
    ],
)
def test_an_error_names_the_line_and_the_cause(write, files, text, message):
    write({"a.agent.yml": text})
    with pytest.raises(OxyError, match=message):
        files.agent("a.agent.yml")


def test_yaml_keeps_what_people_mean_as_text():
    values = ["NO", "on", "01234", "2024-01-01", "12:30", "1_000"]
    assert parse_yaml(f"[{', '.join(values)}]", "f") == values
    tricky = [*values, "1e3", "true", "a\nb\n", ""]
    assert parse_yaml(dump_yaml(tricky), "f") == tricky


@pytest.mark.parametrize(
    "text",
    [
        "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60)),
        "[" * 50_000,
        "&a [*a]",
    ],
    ids=["aliases", "depth", "cycle"],
)
def test_a_yaml_bomb_is_refused(text):
    with pytest.raises(OxyError, match=r"aliases expanded|nesting depth"):
        parse_yaml(text, "f")


@pytest.mark.parametrize("path", ["../outside.txt", "link.txt", ".env", "secret.txt", "a/../.env"])
def test_no_path_leaves_the_root_or_reads_dotenv(write, files, root, path):
    write({".env": "KEY=1", "../outside.txt": "x"})
    (root / "link.txt").symlink_to(root.parent / "outside.txt")
    (root / "secret.txt").symlink_to(root / ".env")
    with pytest.raises(OxyError, match=r"out of the project|may not read"):
        [files.read(match) for match in files.glob(path)]


def test_a_changed_file_is_read_again(write, files):
    write({"q.sql": "select 1"})
    assert files.query("q.sql") is files.query("q.sql")
    write({"q.sql": "select 2"})
    assert files.query("q.sql").sql == "select 2"


def test_discovery_skips_hidden_folders_and_environments(write, files):
    hidden = {".cache/a.sql": "", "env/pyvenv.cfg": "", "env/lib/b.sql": "", "q/._c.sql": ""}
    write({"config.yml": "", "q/c.sql": "", **hidden})
    assert files.discover() == ["q/c.sql"]


def test_the_environment_wins_over_dotenv_and_keys_are_hidden(write, files, monkeypatch):
    write({".env": b"\xef\xbb\xbfONE=from-file\r\nTWO=from-file\r\n"})
    monkeypatch.setenv("TWO", "from/env")
    assert [files.secrets.require(name, "It") for name in ("ONE", "TWO")] == [
        "from-file",
        "from/env",
    ]
    assert files.secrets.redact("a from-file from%2Fenv") == "a *** ***"
    with pytest.raises(OxyError, match="needs the variable THREE"):
        files.secrets.require("THREE", "It")


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("defaults:\n  database:\xa0shop\n  agent: a", "not no-break spaces"),
        ("defaults:\n  agent: Q: what", "holds a colon"),
        ("defaults: {today: 31.03.2024}", "written as 2024-03-31"),
    ],
)
def test_a_slip_in_typing_is_told_with_its_fix(write, files, text, advice):
    write({"config.yml": text})
    with pytest.raises(OxyError, match=advice):
        files.config  # noqa: B018


@pytest.mark.parametrize(
    ("block", "questions"),
    [
        ("Sales. It answers:\n- what sold?\n- How much?\n", ["what sold?", "How much?"]),
        ("What sold?\nHow much sold?", ["What sold?", "How much sold?"]),
        ("What sold best in\nSpain last year?", []),
        ("What sold?\n", []),
    ],
)
def test_each_whole_question_in_a_block_is_an_example(write, files, block, questions):
    write({"q.sql": f"/*\n{dump_yaml({'oxy': {'embed': block}})}*/\nselect 1"})
    assert files.query("q.sql").header.examples == [block, *questions]
