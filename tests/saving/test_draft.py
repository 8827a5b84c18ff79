from dataclasses import replace

import pytest

from oxy_nb import Project
from oxy_nb.errors import ProjectError
from oxy_nb.saving import draft_query

TOTAL = "select sum(amount) as total from orders"


@pytest.fixture
def project(write, model):
    root = write(
        {
            "config.yml": f"""
                defaults: {{today: 2024-03-13}}
                databases: [{{name: shop, type: duckdb, dataset: data/}}]
                models: [{model.config}]
            """,
            "data/orders.csv": """
                day,country,amount
                2024-02-10,Spain,1
                2024-03-04,Spain,20
                2024-03-10,France,300
                2024-03-11,France,4000
            """,
            "general.agent.yml": """
                model: scripted
                system_instructions: Answer with SQL.
                tools: [{name: execute_sql, type: execute_sql, database: shop}]
            """,
            "shop.agent.yml": """
                type: routing
                model: scripted
                strategies: [semantic]
                routes: [queries/*.sql]
                route_fallback: general.agent.yml
                synthesize_results: false
            """,
            "queries/count.sql": """
                /*
                oxy: {database: shop, embed: number of orders}
                */
                select count(*) from orders
            """,
        }
    )
    with Project(root) as project:
        yield project


@pytest.fixture
def answered(project):
    def answered(question, sql=TOTAL, **fields):
        return replace(project.sql(sql), question=question, **fields)

    return answered


def value(project, question):
    answer = project.ask(question)
    assert answer.verified
    assert answer.usage.model_calls == 0
    return answer.df.iloc[0, 0]


def reroute(project, routes):
    router = project.root / "shop.agent.yml"
    router.write_text(router.read_text().replace("queries/*.sql", routes))


def test_asked_again_the_question_runs_the_saved_query(project, model):
    model.queries(TOTAL).says("It is 4321.")
    answer = project.ask("What is the total amount?")
    assert not answer.verified
    assert project.save(answer) == project.root / "queries/what_is_the_total_amount.sql"
    assert value(project, "What is the total amount?") == 4321
    assert value(project, "show me the total amount") == 4321
    assert not list(project.root.glob("*.examples.yml"))


def test_a_draft_shows_the_file_and_writes_nothing(project, answered):
    draft = draft_query(project.resources, answered("total amount"))
    assert draft.path == "queries/total_amount.sql"
    assert draft.text == (
        f'/*\noxy:\n  version: 1\n  database: "shop"\n  embed:\n    - "total amount"\n*/\n{TOTAL}\n'
    )
    assert not (project.root / draft.path).exists()
    assert draft.write().read_text() == draft.text


def test_nothing_is_overwritten(project, answered):
    before = (project.root / "queries/count.sql").read_text()
    assert project.save(answered("total amount"), "count").name == "count_2.sql"
    assert (project.root / "queries/count.sql").read_text() == before


def test_a_file_that_appears_after_the_preview_is_kept(project, answered):
    draft = draft_query(project.resources, answered("total amount"))
    (project.root / draft.path).write_text("select 1")
    with pytest.raises(ProjectError, match="since the preview"):
        draft.write()
    assert (project.root / draft.path).read_text() == "select 1"


def test_a_correction_beats_the_older_query_for_its_question(project, answered):
    project.save(answered("number of orders", "select count(*) from orders where amount > 1"))
    assert value(project, "number of orders") == 3


@pytest.mark.parametrize(
    ("routes", "path"),
    [
        ("'sql/**/*.sql'", "sql/total.sql"),
        ("'sql/q_*.sql'", "sql/q_total.sql"),
        ("'*.agent.yml', 'queries/**'", "queries/total.sql"),
        ("'*/checked/*.sql'", "saved/checked/total.sql"),
    ],
)
def test_the_file_goes_where_the_router_looks(project, answered, routes, path):
    reroute(project, routes)
    assert project.save(answered("total amount"), "total") == project.root / path
    assert project.route("total amount").route == path


def test_a_router_that_would_not_see_the_file_is_reported(project, answered):
    reroute(project, "queries/count.sql")
    with pytest.raises(ProjectError, match=r"shop.agent.yml: .*Add `queries/\*.sql`"):
        project.save(answered("total amount"))


@pytest.mark.parametrize(
    ("name", "file"),
    [
        ("../../out", "out.sql"),
        ("a/b.sql", "a_b.sql"),
        ("*/", "query.sql"),
        ("CON", "con_query.sql"),
    ],
)
def test_a_name_stays_a_name(project, answered, name, file):
    assert project.save(answered("total amount"), name) == project.root / "queries" / file


@pytest.mark.parametrize(
    "text",
    ["*/ select 1 /*", "{{ 7 * 7 }} {% endraw %} {# {{1,2}}", 'it\'s "x": [y] # \\ ../', "收入 é"],
)
def test_a_question_and_its_sql_stay_text(project, answered, text):
    literal = text.replace("'", "''")
    path = project.save(answered(f"echo {text}", f"/* oxy: no */\nselect '{literal}' as echo"))
    assert project.files.query(f"queries/{path.name}").header.examples == [f"echo {text}"]
    assert value(project, f"echo {text}") == text


@pytest.mark.parametrize(
    "condition",
    [
        "day >= '2024-03-04' and day < '2024-03-11'",
        "day >= date '2024-03-04' and day <= '2024-03-10'::date",
        "day between '2024-03-04' and '2024-03-10'",
        "day >= timestamp '2024-03-04 00:00:00' and day < '2024-03-11 00:00:00'",
    ],
)
def test_last_week_becomes_a_period(project, answered, condition):
    path = project.save(answered("total amount last week", f"{TOTAL} where {condition}"))
    assert "2024" not in path.read_text()
    assert value(project, "total amount last week") == 320
    assert value(project, "total amount in February 2024") == 1
    project.files.settings["today"] = "2024-03-20"
    assert value(project, "total amount last week") == 4000


@pytest.mark.parametrize(
    ("question", "condition"),
    [
        ("total last week", "day >= '2024-03-06' and day < '2024-03-13'"),
        ("total last week", "day >= '2024-03-04'"),
        ("total last week", "day >= date '2024-03-13' - interval 7 day"),
        ("total last month", "month(day) = 2"),
        ("total last month", "strftime(day, '%Y-%m') = '2024-02'"),
        ("total this year", "extract(year from day) = 2024"),
        ("total this year", "day >= make_date(2024, 1, 1)"),
        ("total yesterday", "day = '2024-03-12'"),
        ("total in March", "day >= '2024-03-01' and day < '2024-04-01'"),
        ("total last week and this week", "day >= '2024-03-04' and day < '2024-03-11'"),
        ("total in 2024 so far", "day >= '2024-01-01' and day <= '2024-03-13'"),
        ("total of orders older than a year", "2024 - year(day) > 1"),
        ("recent total", "day >= '2024-03-01'"),
        ("Summe letzte Woche", "day >= '2024-03-04' and day < '2024-03-11'"),
    ],
)
def test_dates_that_would_go_stale_are_refused(project, answered, question, condition):
    with pytest.raises(ProjectError, match="fixed dates"):
        project.save(answered(question, f"{TOTAL} where {condition}"))
    assert [path.name for path in (project.root / "queries").iterdir()] == ["count.sql"]


@pytest.mark.parametrize(
    ("question", "condition"),
    [
        ("total in 2024", "day >= '2024-01-01' and day < '2025-01-01'"),
        ("total in February 2024", "year(day) = 2024 and month(day) = 2"),
        ("total last week", "day >= current_date - interval 7 day"),
        ("total on 13 March 2024", "day = '2024-03-13'"),
        ("total of big orders", "amount > 2000"),
    ],
)
def test_dates_that_stay_right_are_saved_as_they_are(project, answered, question, condition):
    assert condition in project.save(answered(question, f"{TOTAL} where {condition}")).read_text()


@pytest.mark.parametrize(
    ("earlier", "question"),
    [
        ("total in France", "and in Spain?"),
        ("Spain only from now on", "total amount"),
        ("orders in Spain", "total amount"),
    ],
)
def test_a_follow_up_needs_a_question_that_stands_alone(project, answered, earlier, question):
    answer = answered(question, f"{TOTAL} where country = 'Spain'", earlier_questions=[earlier])
    with pytest.raises(ProjectError, match="stands alone"):
        project.save(answer)
    with pytest.raises(ProjectError, match="stands alone"):
        project.save(answer, question="same for Spain")
    project.save(answer, question="total amount in Spain")
    assert value(project, "total amount in Spain") == 21


def test_a_question_that_stands_alone_is_saved_from_any_turn(project, answered):
    project.save(answered("total amount", earlier_questions=["orders in Spain"]))
    assert value(project, "total amount") == 4321


def test_a_value_that_an_earlier_query_picked_is_not_frozen(project, model):
    model.queries("select country from orders order by amount desc limit 1")
    model.queries(f"{TOTAL} where country = 'France'").says("It is 4300.")
    answer = project.ask("total of our best country")
    with pytest.raises(ProjectError, match=r"'France'.*go stale"):
        project.save(answer)
    project.save(answer, question="total in France")
    assert value(project, "total in France") == 4300


def test_a_spelling_that_was_looked_up_is_saved(project, model):
    model.queries("select distinct country from orders")
    model.queries(f"{TOTAL} where country = 'France'").says("It is 4300.")
    project.save(project.ask("French total"))
    assert value(project, "French total") == 4300


def test_sql_without_a_question_needs_one(project):
    with pytest.raises(ProjectError, match="without a question"):
        project.save(project.sql(TOTAL))


def test_sql_on_a_frame_is_refused(project):
    import pandas as pd

    data = {"mine": pd.DataFrame({"x": [1]})}
    with pytest.raises(ProjectError, match="frame `mine`"):
        project.save(project.sql("select * from Mine", data=data), question="my rows")
    assert project.save(project.sql(TOTAL, data=data), question="total amount").exists()


def test_an_answer_without_one_query_is_refused(project, answered):
    with pytest.raises(ProjectError, match="nothing to save"):
        project.save(replace(answered("hello"), sql=None))
    with pytest.raises(ProjectError, match="several parts"):
        project.save(answered("report", outputs={"first": "text"}))


def test_a_query_from_a_newer_release_says_so(project, write):
    write({"queries/new.sql": "/*\noxy: {version: 2}\n*/\nselect 1"})
    with pytest.raises(ProjectError, match="upgrade"):
        project.run("queries/new.sql")
