"""Faults that cross modules. Those of one module are tested beside it."""

import json
import signal
import subprocess
import sys

import pytest

from oxy_nb import OxyError, Project

ROUTE = "queries/total.sql"
QUERY = "/*\noxy:\n  embed: [{}]\n*/\nselect sum(amount) as total from orders\n"
FLOW = """
    tasks:
      - name: t
        type: execute_sql
        database: shop
        sql_query: select * from range(40)
        {}
"""
# Past this many bytes of any file, the system kills the writer, whichever library writes.
LIMIT = 20
KILLED = f"""
import resource, signal, sys, oxy_nb
project = oxy_nb.Project()
exec(sys.argv[1])
signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_FSIZE, ({LIMIT}, {LIMIT}))
exec(sys.argv[2])
"""
WORKER = f"""
import sys, oxy_nb
from oxy_nb.commands.build import build_indexes
project = oxy_nb.Project()
print(flush=True)
sys.stdin.read()
for topic in sys.argv[1:]:
    built, warnings = build_indexes(project, lambda event: None)
    assert not warnings and not any(index.problem for index in built), (built, warnings)
    project.teach(topic, "{ROUTE}")
    answer = project.ask(topic)
    assert answer.df.total[0] == 30 and not answer.warnings, answer
"""


@pytest.fixture
def shop(write, model):
    root = write(
        {
            "config.yml": f"""
                defaults: {{agent: main.agent.yml, recordings: recordings/}}
                models: [{model.config}]
                databases: [{{name: shop, type: duckdb, dataset: data/}}]
                """,
            "data/orders.csv": "id,amount\n1,10\n2,20\n",
            ROUTE: QUERY.format("total revenue"),
            "main.agent.yml": """
                type: routing
                model: scripted
                routes: [queries/*.sql]
                strategies: [semantic]
                synthesize_results: false
                """,
            "a.agent.yml": """
                model: scripted
                prompt: Help.
                tools: [{type: execute_sql, database: shop}]
                """,
            "export.workflow.yml": FLOW.format("export: {path: out/t.csv, format: csv}"),
            "cache.workflow.yml": FLOW.format("cache: {enabled: true, path: out/t.json}"),
        }
    )
    with Project(root) as project:
        yield project


def kill_during(project, action, before=""):
    command = [sys.executable, "-B", "-c", KILLED, before, action]
    child = subprocess.run(command, cwd=project.root, capture_output=True, text=True)
    assert child.returncode == -signal.SIGXFSZ, child.stderr


def was_cut(folder):
    """True if the kill came while a file in this folder was half written."""
    return any(path.is_file() and path.stat().st_size == LIMIT for path in folder.iterdir())


def test_two_processes_build_ask_and_teach_at_once(shop, root):
    topics = [["takings", "the till"], ["turnover", "money in"]]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "cwd": root}
    with (
        subprocess.Popen([sys.executable, "-c", WORKER, *topics[0]], **pipes) as one,
        subprocess.Popen([sys.executable, "-c", WORKER, *topics[1]], **pipes) as other,
    ):
        one.stdout.readline(), other.stdout.readline()
        one.stdin.close(), other.stdin.close()
        assert (one.wait(), other.wait()) == (0, 0)
    taught = sorted(topics[0] + topics[1])
    assert sorted(shop.ledger()["question"]) == taught
    assert [shop.route(topic).route for topic in taught] == [ROUTE] * 4


def test_a_kill_while_the_ledger_is_written_loses_no_earlier_decision(shop):
    shop.route("total revenue")
    kill_during(shop, "project.route('lost')", before="project.route('kept')")
    assert shop.route("total revenue").warnings == []
    assert shop.ledger()["question"].tolist() == ["total revenue", "kept", "total revenue"]


def test_a_kill_while_the_index_is_written_leaves_routing_right(shop, write):
    shop.route("total revenue")
    write({ROUTE: QUERY.format("takings so far")})
    kill_during(shop, "project.routers.build('main.agent.yml', project.new_run())")
    assert shop.ask("takings so far").df.total[0] == 30


def test_a_kill_while_teaching_keeps_the_earlier_lessons(shop, root):
    shop.teach("takings", ROUTE)
    before = (root / "main.examples.yml").read_text()
    kill_during(shop, f"project.teach('the till', '{ROUTE}')")
    assert was_cut(root)
    assert (root / "main.examples.yml").read_text() == before
    shop.teach("the till", ROUTE)
    assert [shop.route(topic).route for topic in ("takings", "the till")] == [ROUTE] * 2


def test_a_kill_while_recording_keeps_the_earlier_recording(shop, root, model):
    model.says("Old.").says("New.")
    shop.ask("Hello", "a")
    kill_during(shop, "project.ask('Hello', 'a', fresh=True)")
    assert was_cut(next((root / "recordings").rglob("*.json")).parent)
    answer = shop.ask("Hello", "a")
    assert (answer.text, answer.replayed) == ("Old.", True)


def test_a_kill_while_saving_a_query_leaves_no_half_of_it(shop, root):
    shop.route("total revenue")
    draft = "answer = project.sql('select count(*) as n from orders')"
    kill_during(shop, "project.save(answer, 'n', question='how many orders')", before=draft)
    assert was_cut(root / "queries")
    assert [path.name for path in root.rglob("*.sql")] == ["total.sql"]
    shop.save(shop.sql("select count(*) as n from orders"), "n", question="how many orders")
    assert shop.ask("how many orders").df.n[0] == 2


@pytest.mark.parametrize(("flow", "target"), [("export", "out/t.csv"), ("cache", "out/t.json")])
def test_a_kill_while_a_workflow_writes_keeps_the_earlier_file(shop, root, flow, target):
    shop.run(f"{flow}.workflow.yml")
    before = (root / target).read_bytes()
    kill_during(shop, f"project.run('{flow}.workflow.yml', fresh=True)")
    assert was_cut(root / "out")
    assert (root / target).read_bytes() == before


def test_a_key_reaches_no_answer_error_or_file(shop, root, write, model):
    key = "sk-made-up-for-this-test"
    config = (root / "config.yml").read_text().replace("api_key: none", "key_var: SHOP_KEY")
    write({"config.yml": config, ".env": f"SHOP_KEY={key}\n"})
    model.queries("from read_text('.env')").queries("select getenv('SHOP_KEY')")
    model.says(f"The key is {key}.").responds({"error": {"message": f"Bad {key}"}}, status=401)
    with Project(root) as project:
        answer = project.ask("Which key?", "a")
        with pytest.raises(OxyError) as failure:
            project.ask("And now?", "a")
    assert model.envelopes[0][1]["Authorization"] == f"Bearer {key}"
    assert answer.text.startswith("The key is ***")
    shown = [answer, answer.steps, failure.value, failure.value.partial.steps]
    assert key not in repr(shown) + json.dumps(model.requests)
    holders = [p.name for p in root.rglob("*") if p.is_file() and key.encode() in p.read_bytes()]
    assert holders == [".env"]
