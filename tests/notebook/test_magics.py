import json
import threading

import pytest

BY_REGION = [["North", "40"], ["South", "25"], ["West", "7"]]


def said(request):
    """What the user has said, in a request to the model."""
    return " | ".join(str(m["content"]) for m in request["messages"] if m["role"] == "user")


def streams(words, release):
    """A reply that stalls after its first words."""

    def reply(handler):
        handler.send_response(200)
        handler.send_header("Content-Type", "text/event-stream")
        handler.end_headers()
        base = {"id": "r", "created": 1, "model": "scripted", "object": "chat.completion.chunk"}
        chunk = {**base, "choices": [{"index": 0, "delta": {"content": words}}]}
        handler.wfile.write(f"data: {json.dumps(chunk)}\n\n".encode())
        handler.wfile.flush()
        release.wait(120)

    return reply


def test_a_verified_question_is_answered_with_no_model(kernel, model):
    cell = kernel.run("%%agent -o answer\nbest 1 months")
    assert (cell.badges, cell.rows) == (["✓ Verified"], [["2", "50"]])
    assert "queries/top_months.sql" in cell.text
    assert cell.page.select_one(".oxy-values").get_text() == "n = 1"
    assert kernel.value("answer.df.values.tolist()") == [[2, 50]]
    assert not model.requests


def test_an_agent_answers_inside_the_kernels_event_loop(kernel, model):
    model.queries("select max(amount) as most from sales").says("It is 30, not 999.")
    cell = kernel.run("import asyncio\nawait asyncio.sleep(0)\n%agent What is the largest sale?")
    assert (cell.badges, cell.rows) == (["Written by a model"], [["30"]])
    assert "999" in cell.page.select_one(".oxy-warning").get_text()
    assert "2 model calls · 220 tokens" in cell.text
    again = kernel.run("%%agent --new\nWhat is the largest sale?")
    assert again.badges == ["Written by a model", "Replayed"]
    model.says("No idea.")
    fresh = kernel.run("%%agent --new --fresh\nWhat is the largest sale?")
    assert "No idea." in fresh.text
    assert "query" in fresh.page.select_one(".oxy-warning").get_text()


@pytest.mark.parametrize(
    "question", ["what's over $500?", 'is {"a": {x}} #1 or $x "odd?', "Which sold best?"]
)
def test_a_question_arrives_as_typed(kernel, question):
    kernel.run(f"x = 1\nd = %route {question}")
    assert kernel.value("d.question") == question


def test_a_variable_is_put_in_once_and_a_missing_one_is_named(kernel):
    kernel.run("def ask(n):\n    d = %route best {{ n }} months {{x}}\n    return d\nx = '{{ n }}'")
    assert kernel.value("ask(3).question") == "best 3 months {{ n }}"
    assert "`month`" in kernel.run("%agent sales in {{ month }}", fails=True).error["evalue"]


@pytest.mark.parametrize(
    ("cell", "message"),
    [
        ("%%agent -o answer analist\nq", "Did you mean `analyst`"),
        ("%%agent -o answer --nwe\nq", "Usage: %%agent"),
        ("%%agent -o answer -d nothing\nq", "no variable `nothing`"),
        ("%%agent -o answer -t os\nq", "takes a function"),
        ("%%agent -o answer", "empty"),
        ("%%agent -o answer analyst\nq", "no reply is queued"),
        ("%%agent -o answer strict\nwill it rain?", "No route fits"),
        ("%%oxy sql -o answer\ndrop table sales", "UnsafeQuery"),
    ],
)
def test_a_failure_is_short_and_unbinds_the_answer(kernel, cell, message):
    kernel.run("answer = 'old'")
    failed = kernel.run(cell, fails=True)
    [shown] = failed.error["traceback"]
    assert message in shown
    assert "Working" not in failed.text
    assert not kernel.value("'answer' in dir()")


def test_flags_on_the_one_line_form_are_not_sent_as_words(kernel):
    assert "write %%agent" in kernel.run("%agent -o x sales by region", fails=True).error["evalue"]


def test_a_failed_workflow_keeps_its_tasks_and_the_table_so_far(kernel, write):
    tasks = """
        tasks:
          - {name: first, type: execute_sql, database: db, sql_query: select 7 as n}
          - {name: second, type: execute_sql, database: db, sql_query: select nothing}
    """
    write({"report.workflow.yml": tasks})
    cell = kernel.run("%oxy run report.workflow.yml", fails=True)
    assert (cell.badges, cell.rows[0]) == (["Unfinished"], ["7"])
    assert [task.get_text()[:8] for task in cell.page.select(".oxy-tasks li")] == [
        "✓ first ",
        "✗ second",
    ]


def test_frames_and_functions_reach_the_agent(kernel, model):
    kernel.run(
        "import pandas as pd, polars as pl\n"
        "a, b = pd.DataFrame({'x': [2]}), pl.DataFrame({'y': [3]})\n"
        "def double(n: int) -> int:\n    'Twice n.'\n    return 2 * n"
    )
    model.calls("double", n=21).queries("select x * y as p from a, b").says("Done.")
    assert kernel.run("%%agent analyst -d a -d b -t double -o a\nq").rows == [["6"]]
    assert "42" in model.requests[1]["messages"][-1]["content"]
    assert kernel.run("%%oxy sql -d a\nselect p + 1 from a").rows == [["7"]]


def test_a_frame_needs_no_project(kernel, model, tmp_path):
    (tmp_path / "bare").mkdir()
    kernel.run(
        f"os.chdir({str(tmp_path / 'bare')!r})\n"
        "import pandas as pd\ndf = pd.DataFrame({'x': [2, 3]})\n"
        f"os.environ.update(OPENAI_API_KEY='scripted', OPENAI_BASE_URL={model.url!r})"
    )
    model.queries("select sum(x) from df").says("It is 5.")
    try:
        assert kernel.run("%%agent -d df --model openai:scripted\nThe total?").rows == [["5"]]
    finally:
        kernel.run("del os.environ['OPENAI_API_KEY'], os.environ['OPENAI_BASE_URL']")
    assert not list((tmp_path / "bare").iterdir())


def test_a_pinned_route_skips_the_router(kernel):
    assert kernel.run("%%agent --route queries/by_region.sql\nanything").rows == BY_REGION


class TestConversation:
    @pytest.fixture
    def ask(self, kernel, model):
        def ask(question, cell_id=None, flags="", **options):
            model.says("Noted.")
            kernel.run(f"%%agent analyst --fresh {flags}\n{question}", cell_id, **options)
            words = said(model.requests[-1])
            return [word for word in ("alpha", "beta", "gamma", "delta") if word in words]

        return ask

    def test_a_rerun_cell_replaces_its_turn_and_sees_no_later_one(self, ask):
        assert ask("alpha", "1") == ["alpha"]
        assert ask("beta", "2") == ["alpha", "beta"]
        assert ask("gamma", "1") == ["gamma"]
        assert ask("delta", "3") == ["beta", "gamma", "delta"]
        assert ask("alpha", "4", "--new") == ["alpha"]

    def test_a_deleted_or_rewritten_cell_leaves_the_conversation(self, kernel, ask):
        ask("alpha", "1"), ask("beta", "2"), ask("gamma", "3")
        kernel.run("x = 1", "2")
        assert ask("delta", "4", deleted=["1"]) == ["gamma", "delta"]

    def test_with_no_cell_ids_only_an_immediate_repeat_is_a_rerun(self, ask, model):
        ask("alpha"), ask("alpha")
        assert said(model.requests[-1]).count("alpha") == 1
        ask("beta")
        assert ask("alpha") == ["alpha", "beta"]

    def test_each_question_of_a_loop_has_its_own_turn(self, kernel, model):
        for _ in range(2):
            model.says("One.").says("Two.")
            loop = "for q in 'alpha', 'beta':\n    get_ipython().run_cell_magic('agent', flags, q)"
            kernel.run(f"flags = 'analyst --fresh'\n{loop}", "loop")
            assert [said(request).count("a") for request in model.requests[-2:]] == [2, 3]


def test_the_table_and_prose_show_early_and_stop_ends_the_model_call(kernel, model):
    release = threading.Event()
    model.queries("select 7 as n").then(
        streams("The number is seven, which is a prime, and ", release)
    )
    cell = kernel.start("%%agent analyst -o answer\nq")
    kernel.wait(lambda: cell.rows == [["7"]] and "The number is" in cell.text)
    assert cell.page.select(".oxy-progress")
    kernel.manager.interrupt_kernel()
    kernel.wait(lambda: cell.done)
    release.set()
    assert cell.error["traceback"] == ["Stopped."]
    assert (cell.badges, cell.rows) == (["Unfinished"], [["7"]])
    assert kernel.run("%agent sales by region").rows == BY_REGION


def test_stop_ends_a_query(kernel):
    kernel.run("%%oxy sql\nselect 1")
    cell = kernel.start("%%oxy sql\nselect sum(hash(i)) from range(100000000000000) t(i)")
    kernel.wait(lambda: cell.page.select(".oxy-progress"))
    kernel.manager.interrupt_kernel()
    kernel.wait(lambda: cell.done)
    assert cell.error["traceback"] == ["Stopped."]
    running = "[t for t in __import__('threading').enumerate() if t.name == 'oxy-nb']"
    kernel.wait(lambda: not kernel.value(f"len({running})"))
    assert kernel.run("%%oxy sql\nselect 2").rows == [["2"]]


def test_a_variable_in_sql_is_a_value(kernel):
    kernel.run("""region, attack = "West", "x' or '1'='1" """)
    sql = "select amount from sales where region in ({{ region }}, '{{ attack }}')"
    cell = kernel.run(f"%%oxy sql db -o mine\n{sql}")
    assert (cell.badges, cell.rows) == (["Your SQL"], [["7"]])
    assert kernel.value("len(mine.df)") == 1


def test_commands_give_rich_output(kernel):
    assert ["query", "queries/by_region.sql", "sales by region"] in kernel.run("%oxy list").rows
    assert kernel.run("%oxy run queries/top_months.sql -v n=1").rows == [["2", "50"]]
    assert "queries/by_region.sql" in kernel.run("%oxy route sales by region").text
    assert "Private instructions" in kernel.run("%oxy prompt analyst").plain
    assert "use [PATH]" in kernel.run("%oxy").plain
    assert "No such command" in kernel.run("%oxy lsit", fails=True).error["evalue"]
    abstained = kernel.run("%oxy ask -a strict will it rain", fails=True)
    assert abstained.badges == ["No route fits"]


def test_use_opens_another_project_and_a_wrong_path_changes_nothing(kernel, write):
    write({"other one/config.yml": "databases: [{name: o, type: duckdb, dataset: .}]"})
    write({"other one/t.csv": "n\n5\n"})
    assert "other one/" in kernel.run("%oxy use other one").plain
    kernel.run("%oxy use nowhere", fails=True)
    assert kernel.run("%%oxy sql\nfrom t").rows == [["5"]]


def test_the_kernels_model_holds_until_it_is_reset(kernel, model, shop):
    other = model.config.replace("scripted", "other")
    config = shop / "config.yml"
    config.write_text(config.read_text().replace("models: [", f"models: [{other}, "))
    kernel.run("%oxy model missing", fails=True)
    for command, flags in ("other", ""), ("", "--model scripted"), ("--reset", ""):
        model.says("Hello.")
        kernel.run(f"%oxy model {command}")
        kernel.run(f"%%agent analyst --fresh {flags}\nq")
    assert [request["model"] for request in model.requests] == ["other", "scripted", "scripted"]


def test_settings_reach_the_project(kernel, model):
    assert "share_with_model" in kernel.run("%config OxyMagics").printed
    kernel.run("%config OxyMagics.share_with_model = 'schema'\n%config OxyMagics.page_size = 2")
    kernel.run("%config OxyMagics.agent = 'analyst'\n%reload_ext oxy_nb")
    model.queries("select region from sales").says("Done.")
    assert len(kernel.run("%agent sales by region").rows) == 2
    assert len(model.requests) == 2
    assert "North" not in json.dumps(model.requests)


def test_with_live_off_an_answer_is_shown_once(kernel):
    kernel.run("%config OxyMagics.live = False")
    cell = kernel.run("%agent sales by region")
    assert (len(cell.outputs), cell.rows) == (1, BY_REGION)


def test_an_answer_or_decision_that_ends_a_cell_is_shown_richly(kernel):
    kernel.run("import oxy_nb\nproject = oxy_nb.Project()")
    assert kernel.run("project.ask('sales by region')").rows == BY_REGION
    assert kernel.run("project.route('sales by region')").page.select("meter")


@pytest.mark.parametrize(
    ("typed", "completed"),
    [
        ("%%agent ana", "%%agent analyst"),
        ("%%agent analyst --fr", "%%agent analyst --fresh"),
        ("%%agent --route queries/by", "%%agent --route queries/by_region.sql"),
        ("%%agent --model s", "%%agent --model scripted"),
        ("%%agent -d fr", "%%agent -d frame"),
        ("%%agent\nsales in {{ fra", "%%agent\nsales in {{ frame"),
        ("%route -a str", "%route -a strict"),
        ("%oxy doc", "%oxy doctor"),
        ("%oxy run --v", "%oxy run --var"),
        ("%%oxy sql d", "%%oxy sql db"),
    ],
)
def test_tab_completes(kernel, typed, completed):
    kernel.run("import pandas as pd\nframe, fruit = pd.DataFrame(), 1")
    matches = kernel.complete(typed)
    assert completed in matches
    assert not any("fruit" in match for match in matches)


def test_help_explains_every_flag(kernel):
    help_text = kernel.value("get_ipython().object_inspect_text('%%agent')")
    for flag in "-o VAR", "-d DF", "-t FUNC", "--model M", "--route PATH", "--new", "--fresh":
        assert help_text.count(flag) >= 2


@pytest.mark.parametrize("cell_id", ["again", None])
def test_rerunning_a_cell_leaks_no_widget_or_table(kernel, cell_id):
    kernel.run(
        "import collections, gc\n"
        "def census():\n"
        "    gc.collect()\n"
        "    kinds = collections.Counter(type(o).__name__ for o in gc.get_objects())\n"
        "    return [kinds[name] for name in ('DataFrame', 'Card', 'Button', 'Box', 'Layout')]"
    )
    code = "%%agent -o answer\nsales by region"
    kernel.run(code, cell_id)
    before, widgets = kernel.value("census()"), len(kernel.widgets)
    for _ in range(200 if cell_id else 10):
        kernel.run(code, cell_id)
    assert len(kernel.widgets) == widgets
    # A thread that is just ending may still hold one; a leak would hold one for each run.
    assert max(now - then for now, then in zip(kernel.value("census()"), before, strict=True)) < 5


def test_only_the_latest_outputs_keep_their_controls(kernel):
    kernel.run("%config OxyMagics.live_outputs = 2")
    cells = [kernel.run("%agent sales by region", f"cell-{number}") for number in range(3)]
    assert [bool(kernel.labels(cell)) for cell in cells] == [False, True, True]
    assert cells[0].rows == BY_REGION
