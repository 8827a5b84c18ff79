import json
import shutil
import subprocess
import sys
from datetime import date

import pytest

import oxy_nb
from oxy_nb.errors import ModelError
from oxy_nb.llm.messages import ToolCall
from oxy_nb.llm.replay.dates import follows_the_day, follows_the_hour
from oxy_nb.llm.replay.literals import literals_of, mentioned

SALES = "country,amount\nSpain,300\nFrance,200\nItaly,150\n"
FRANCE_LEADS = SALES.replace("200", "900")
TOTAL = "select sum(amount) as total from sales"
BEST = "select country from sales order by amount desc limit 1"
AGENT = """
    model: scripted
    system_instructions: Answer with SQL.
    tools: [{name: execute_sql, type: execute_sql, database: shop}]
"""


@pytest.fixture
def project(write, model):
    config = f"""
        defaults: {{recordings: recordings/}}
        databases: [{{name: shop, type: duckdb, dataset: data/}}]
        models: [{model.config}, {model.config.replace("scripted", "other")}]
    """
    root = write({"config.yml": config, "a.agent.yml": AGENT, "data/sales.csv": SALES})
    with oxy_nb.Project(root) as project:
        yield project


@pytest.fixture
def recorded(project, model):
    """A project in which "Total?" has been answered."""
    model.queries(TOTAL).says("It is 650.")
    assert not project.ask("Total?").replayed
    return project


def recordings(root):
    return sorted((root / "recordings").glob("*.json"))


def sql_call(sql):
    return [ToolCall("id", "execute_sql", {"sql": sql})]


def test_unchanged_data_needs_no_model(recorded, model):
    model.stop()
    answer = recorded.ask("Total?")
    assert (answer.text, answer.df.total[0], answer.sql) == ("It is 650.", 650, TOTAL)
    assert (answer.replayed, answer.usage.model_calls, answer.warnings) == (True, 0, [])


def test_a_clone_replays_with_no_key_and_no_model_library(recorded, root, tmp_path):
    clone = shutil.copytree(root, tmp_path / "clone", ignore=shutil.ignore_patterns(".oxy_nb"))
    config = clone / "config.yml"
    config.write_text(config.read_text().replace("api_key: none", "key_var: UNSET_KEY"))
    script = (
        "import sys, oxy_nb; print(oxy_nb.Project().ask('Total?').text, "
        "{'pydantic_ai', 'openai', 'torch'} & set(sys.modules))"
    )
    done = subprocess.run([sys.executable, "-c", script], cwd=clone, capture_output=True, text=True)
    assert done.stdout == "It is 650. set()\n", done.stderr


def test_new_data_keeps_the_sql_and_gets_new_prose(recorded, model, write):
    write({"data/sales.csv": FRANCE_LEADS})
    model.says("It is 1350.")
    answer = recorded.ask("Total?")
    assert (answer.text, answer.sql, answer.usage.model_calls) == ("It is 1350.", TOTAL, 1)
    assert recorded.ask("Total?").replayed
    write({"data/sales.csv": SALES})
    assert recorded.ask("Total?").text == "It is 650."


def test_with_new_data_and_no_model_the_table_stands_alone(recorded, model, write):
    write({"data/sales.csv": FRANCE_LEADS})
    model.stop()
    answer = recorded.ask("Total?")
    assert (answer.text, answer.df.total[0]) == ("", 1350)


def test_new_data_with_the_same_result_replays(recorded, write):
    write({"data/sales.csv": SALES.replace("Italy", "Norway")})
    assert recorded.ask("Total?").replayed


@pytest.mark.parametrize(("order", "calls"), [("", 0), (" order by amount", 1)])
def test_row_order_matters_only_if_the_query_asked_for_it(project, model, write, order, calls):
    sql = "select country from sales" + order
    model.queries(sql).says("Three.").says("Three again.")
    project.ask("Which?")
    write({"data/sales.csv": "country,amount\nItaly,999\nSpain,300\nFrance,200\n"})
    assert project.ask("Which?").usage.model_calls == calls


@pytest.mark.parametrize(
    ("change", "options"),
    [
        ({"a.agent.yml": AGENT.replace("with SQL", "in French")}, {}),
        ({"a.agent.yml": AGENT.replace("shop}", "shop, description: Query}")}, {}),
        ({"data/sales.csv": "country,amount,tax\nSpain,650,1\n"}, {}),
        ({}, {"model": "other"}),
        ({}, {"fresh": True}),
    ],
    ids=["instructions", "tools", "schema", "model", "fresh"],
)
def test_a_change_asks_again_and_shows_a_diff(recorded, model, write, change, options):
    write(change)
    model.queries("select 650 as total").says("Still 650.")
    answer = recorded.ask("Total?", **options)
    assert answer.usage.model_calls == 2
    assert f"-{TOTAL}\n+select 650 as total" in answer.steps[0].diff
    assert recorded.ask("Total?", model=options.get("model")).text == "Still 650."


def test_the_same_sql_shows_no_diff(recorded, model):
    model.queries(TOTAL).says("650.")
    answer = recorded.ask("Total?", fresh=True)
    assert (answer.steps[0].diff, answer.warnings) == (None, [])


def test_a_follow_up_keeps_its_sql_when_the_earlier_prose_changes(project, model, write):
    by_country = "select country, amount from sales where amount > 100"
    model.queries(TOTAL).says("It is 650.").queries(by_country).says("Spain leads.")
    for question in "Total?", "By country?":
        project.ask(question, session="one")
    write({"data/sales.csv": FRANCE_LEADS})
    model.says("It is 1350.").says("France leads.")
    project.ask("Total?", session="two")
    answer = project.ask("By country?", session="two")
    assert (answer.sql, answer.text, answer.usage.model_calls) == (by_country, "France leads.", 1)
    with pytest.raises(ModelError):
        project.ask("By country?")


def test_a_literal_from_a_result_that_changed_is_asked_again(project, model, write):
    one = "select amount from sales where country = '{}'"
    model.queries(BEST).queries(one.format("Spain")).says("300.")
    project.ask("Amount of the best country?")
    write({"data/sales.csv": SALES.replace("300", "301")})
    model.says("301.")
    assert project.ask("Amount of the best country?").usage.model_calls == 1
    write({"data/sales.csv": FRANCE_LEADS})
    model.queries(one.format("France")).says("900.")
    answer = project.ask("Amount of the best country?")
    assert answer.df.amount[0] == 900
    assert any("+" + one.format("France") in (step.diff or "") for step in answer.steps)


@pytest.mark.parametrize(
    ("first", "calls"),
    [
        (BEST, 2),
        ("select * from sales where country in ('Spain', 'France')", 2),
        ("select * from sales where country = 'Spain'", 1),
    ],
    ids=["found", "chosen among several", "carried over"],
)
def test_a_literal_from_an_earlier_answer_follows_that_answer(project, model, write, first, calls):
    second = "select amount * 2 as twice from sales where country = 'Spain'"
    model.queries(first).says("Spain has 300, more than France.").queries(second).says("600.")
    for question in "Who?", "Double it":
        project.ask(question, session="one")
    write({"data/sales.csv": FRANCE_LEADS.replace("300", "310")})
    model.says("Now it differs.")
    project.ask("Who?", session="two")
    if calls == 2:
        model.queries(second.replace("Spain", "France"))
    model.says("Doubled.")
    assert project.ask("Double it", session="two").usage.model_calls == calls


def test_stale_words_beside_a_replayed_call_are_dropped(project, model, write):
    function = {"name": "execute_sql", "arguments": json.dumps({"sql": BEST})}
    call = {"index": 0, "id": "b", "type": "function", "function": function}
    model.queries(TOTAL).then({"content": "So far 650.", "tool_calls": [call]}).says("Spain.")
    project.ask("Total and best?")
    write({"data/sales.csv": FRANCE_LEADS})
    model.says("France.")
    events = []
    assert project.ask("Total and best?", on_event=events.append).sql == BEST
    assert "650" not in str(events)


def test_sql_that_was_written_as_prose_is_kept_too(project, model, write):
    model.says(f"```sql\n{TOTAL}\n```").says("It is 650.")
    project.ask("Total?")
    write({"data/sales.csv": FRANCE_LEADS.replace("Italy", "Norway")})
    model.says("It is 1350.")
    assert project.ask("Total?").usage.model_calls == 1


@pytest.mark.parametrize(
    ("since", "calls"),
    [
        ("date '2025-03-01'", 2),
        ("(month(current_date) = 2)", 2),
        ("('February')", 2),
        ("'01/03/2025'", 2),
        ("current_date - 7", 0),
        ("(month(current_date) = month(current_date) - 1)", 0),
    ],
)
def test_a_date_from_another_day_is_asked_again(project, model, write, since, calls):
    write({"a.agent.yml": AGENT.replace("SQL.", "SQL. It is {{ now() }}.")})
    sql = f"{TOTAL} where {since} is not null"
    model.queries(sql).says("650.").queries(sql).says("650.")
    project.files.settings["today"] = "2025-03-08"
    project.ask("Total of last week?")
    assert project.ask("Total of last week?").replayed
    project.files.settings["today"] = "2025-03-09"
    answer = project.ask("Total of last week?")
    assert answer.steps[0].replayed == (calls == 0)


def test_instructions_that_print_the_time_still_replay(project, model, write):
    clock = 'SQL. It is {{ now() }}, or {{ now(fmt="%S.%f") }}.'
    write({"a.agent.yml": AGENT.replace("SQL.", clock)})
    model.queries(TOTAL).says("650.")
    project.ask("Total?")
    assert project.ask("Total?").replayed


@pytest.mark.parametrize(
    ("question", "condition", "expected"),
    [
        ("sales last week", "d >= '2025-06-02'", True),
        ("Umsatz letzte Woche", "d >= '2025-06-02'", True),
        ("sales this year", "year(d) = 2025", True),
        ("sales in March", "month = '2025-03'", True),
        ("sales from January 2025 until today", "d between '2025-01-01' and '2025-06-10'", True),
        ("2024 against this year", "year(d) in (2024, 2025)", True),
        ("sales in March 2024", "d >= '2024-03-01' and d < '2024-04-01'", False),
        ("sales in 2024", "d >= '2024-01-01' and d < '2025-01-01'", False),
        ("sales since 2025-02-03", "d >= '2025-02-03'", False),
        ("big sales this year", "amount > 2000 and year(d) = year(current_date)", False),
    ],
)
def test_which_dates_follow_the_day(question, condition, expected):
    literals = literals_of(sql_call(f"select 1 from t where {condition}"))
    assert follows_the_day(literals, question, question, date(2025, 6, 10)) is expected


@pytest.mark.parametrize(
    ("question", "expected"), [("in the last hour", True), ("today since 9:30", False)]
)
def test_which_times_follow_the_hour(question, expected):
    literals = literals_of(sql_call("select 1 from t where at > '2025-06-10 09:30:00'"))
    assert follows_the_hour(literals, question, date(2025, 6, 10)) is expected


@pytest.mark.parametrize(
    ("sql", "result", "expected"),
    [
        ("select * from t where id = 7", "id\n7", True),
        ("select * from t where x > 1234.57", "avg\n1234.5678", True),
        ("select * from t where x > 1234", "The mean is 1,234.", True),
        ("select * from t where n like '%o''brien%'", "O'Brien", True),
        ("select * from t where d = '2024-01-05'", "2024-01-05T00:00:00", True),
        ("select round(sum(x), 2), a from t group by 2 order by 1 limit 5", "1 2 5", False),
        ("select date_trunc('month', d) from t2 where n = 'Ann'", "month,2\nAnna", False),
    ],
)
def test_which_literals_come_from_a_result(sql, result, expected):
    assert bool(mentioned(literals_of(sql_call(sql)), result)) is expected


def test_a_recording_holds_no_rows_and_no_absolute_path(project, model, root):
    model.queries(f"select * from '{root}/data/sales.csv'").says("Here.")
    project.ask("All?")
    (file,) = recordings(root)
    assert json.loads(file.read_text())["version"] == 1
    assert not any(word in file.read_text() for word in ("Italy", str(root), "127.0.0.1"))
    assert len(project.ask("All?").df) == 3


def test_a_reply_that_holds_a_secret_is_not_recorded(project, model, root):
    project.files.secrets.hide("hunter2-hunter2")
    model.queries(TOTAL).says("The password is hunter2-hunter2")
    project.ask("Total?")
    assert "hunter2" not in recordings(root)[0].read_text()


def test_a_failed_run_is_not_recorded(project, model, root):
    model.queries("select * from nowhere_at_all")
    with pytest.raises(ModelError):
        project.ask("Total?")
    assert recordings(root) == []


@pytest.mark.parametrize("queries", [[TOTAL], ["select * from nowhere_at_all"] * 4])
def test_a_run_that_the_agent_could_not_finish_is_not_recorded(project, model, root, queries):
    for sql in queries:
        model.queries(sql)
    assert project.ask("Total?").warnings
    assert recordings(root) == []


def test_recorded_sql_passes_the_guard_again(recorded, model, root):
    (file,) = recordings(root)
    file.write_text(file.read_text().replace(TOTAL, f"copy sales to '{root}/data/out.csv'"))
    model.queries(TOTAL).says("It is 650.")
    assert recorded.ask("Total?").df.total[0] == 650
    assert not (root / "data/out.csv").exists()


@pytest.mark.parametrize(
    "damage",
    [
        lambda text: text[:200],
        lambda text: "",
        lambda text: "[" * 100_000,
        lambda text: text.replace('"version": 1', '"version": 2'),
        lambda text: text.replace('"calls": []', '"calls": 5'),
        lambda text: text.replace('"key": "', '"key": "another'),
        lambda text: text + " " * 5_000_000,
    ],
    ids=["cut", "empty", "deep", "later version", "wrong type", "copied", "huge"],
)
def test_a_damaged_recording_is_ignored_and_replaced(recorded, model, root, damage):
    (file,) = recordings(root)
    file.write_text(damage(file.read_text()))
    model.queries(TOTAL).says("Again 650.")
    assert recorded.ask("Total?").usage.model_calls == 2
    assert recorded.ask("Total?").replayed


def test_a_recording_saved_on_windows_replays(recorded, root):
    (file,) = recordings(root)
    file.write_text(file.read_text(), encoding="utf-8-sig", newline="\r\n")
    assert recorded.ask("Total?").replayed


def test_a_folder_that_cannot_be_written_does_not_fail_the_answer(project, model, write):
    write({"recordings": "a file in the folder's place"})
    model.queries(TOTAL).says("It is 650.")
    answer = project.ask("Total?")
    assert answer.text == "It is 650."
    assert "could not be recorded" in answer.warnings[0]


def test_recordings_may_not_leave_the_project(project):
    project.files.settings["recordings"] = "../elsewhere"
    with pytest.raises(oxy_nb.OxyError, match="out of the project"):
        project.ask("Total?")
