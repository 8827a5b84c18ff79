import json

import pandas as pd
import pytest

import oxy_nb
from oxy_nb.errors import ModelError, Unsupported

COUNT = "select count(*) as n from orders"
TOOL = "tools: [{type: execute_sql, database: store}]\n"


def test_one_query_takes_two_model_calls(store, model):
    model.queries(COUNT).says("There are 4 orders.")
    answer = store().ask("How many orders?")
    assert (answer.text, answer.sql, answer.df.n[0]) == ("There are 4 orders.", COUNT, 4)
    assert (answer.usage.model_calls, answer.warnings, answer.verified) == (2, [], False)


def test_the_prompt_is_what_is_sent(store, model):
    project = store()
    model.says("No.")
    project.ask("Orders from spain?")
    assert model.requests[0]["messages"][0]["content"] == project.prompt(None, "Orders from spain?")


def test_an_error_goes_back_to_the_model(store, model):
    model.queries("select colour from orders").queries(COUNT).says("4")
    answer = store().ask("How many?")
    assert "colour" in model.requests[1]["messages"][-1]["content"]
    assert answer.sql == COUNT


def test_a_write_is_refused_and_never_repaired(store, model, told):
    model.queries("drop table order").says("I cannot.")
    answer = store().ask("Drop it")
    assert answer.df is None
    assert "corrected" not in told()
    assert [step.kind for step in answer.steps] == ["model", "sql", "model"]


def test_the_limit_stops_with_the_work_so_far(store, model):
    for number in range(5):
        model.queries(f"select {number} as n")
    answer = store(TOOL + "max_tool_calls: 3").ask("Go on")
    assert (len(model.requests), answer.df.n[0]) == (3, 2)
    assert "max_tool_calls" in answer.warnings[0]


def test_a_failing_call_is_not_repeated_for_long(store, model):
    for _ in range(10):
        model.queries("select colour from orders")
    answer = store().ask("Colours?")
    assert len(model.requests) <= 4
    assert answer.df is None
    assert "colour" in answer.warnings[0]


def test_a_run_that_gave_up_is_asked_again(store, model):
    project = store(TOOL + "max_tool_calls: 1")
    model.queries("select colour from orders").queries(COUNT)
    project.ask("How many?")
    assert project.ask("How many?").sql == COUNT


def test_a_repeated_good_query_runs_once_and_gets_its_prose(store, model):
    model.queries(COUNT).queries(COUNT + ";").says("There are 4.")
    answer = store().ask("How many?")
    assert (answer.text, answer.df.n[0]) == ("There are 4.", 4)
    assert [step.kind for step in answer.steps].count("sql") == 1
    assert "tools" not in model.requests[-1]


def written_call(arguments):
    return json.dumps([{"name": "execute_sql", "arguments": arguments}])


@pytest.mark.parametrize(
    "first",
    [
        lambda model: model.queries(f"```sql\n{COUNT}\n```"),
        lambda model: model.queries(f"[{COUNT}]"),
        lambda model: model.queries(f'["{COUNT};"]'),
        lambda model: model.queries([COUNT]),
        lambda model: model.calls("execute_sql", query=COUNT),
        lambda model: model.calls("Execute-SQL", sql=COUNT),
        lambda model: model.says(f"Try this:\n```sql\n{COUNT}\n```\nIt gives 9000."),
        lambda model: model.says("SELECT count(*) AS n FROM orders;"),
        lambda model: model.says("The query to run is: SELECT count(*) AS n FROM orders."),
        lambda model: model.says("Run this: `SELECT count(*) AS n FROM orders`"),
        lambda model: model.says(f"Sure! <tool_call>{written_call({'sql': COUNT})}</tool_call>"),
        lambda model: model.says(f"<tool_call>{written_call({'sql': COUNT})[:-3]}"),
    ],
)
def test_a_small_models_forms_still_give_the_table(store, model, first):
    first(model).says("")
    answer = store().ask("How many?")
    assert (answer.df.n[0], answer.text, answer.warnings) == (4, "", [])


def test_the_table_stands_alone_when_the_model_fails_after_it(store, model):
    model.queries(COUNT)
    answer = store().ask("How many?")
    assert (answer.df.n[0], answer.text) == (4, "")
    assert "stands alone" in answer.warnings[0]


def test_a_model_that_fails_at_once_is_an_error(store):
    with pytest.raises(ModelError):
        store().ask("How many?")


def test_an_answer_with_no_query_says_so(store, model):
    model.says("Plenty.")
    assert "No query ran" in store().ask("How many?").warnings[0]


def test_an_invented_number_is_flagged(store, model):
    model.queries(COUNT).says("There are 4 orders, worth 9,120 euros.")
    (warning,) = store().ask("How many?").warnings
    assert "9,120" in warning


def test_a_big_result_is_cut_for_the_model_only(store, model, told):
    model.queries("select range as n, repeat('x', 5000) as t from range(3000)").says("Many.")
    assert len(store().ask("All").df) == 3000
    assert len(told()) < 5000
    assert "of 3,000 rows" in told()


def test_validate_sql_shows_the_model_no_value(store, model):
    sql = "select name from customers where country = 'spain'"
    model.calls("check", sql="select nme, x from customers where country = 'spain'")
    model.calls("check", sql=sql).says(sql)
    project = store("tools: [{name: check, type: validate_sql, database: store}]")
    answer = project.ask("Customers in spain")
    assert (answer.df, answer.sql, answer.warnings) == (None, sql, [])
    assert not any(value in json.dumps(model.requests) for value in ("Ana", "Spain", "refunded"))


def test_a_follow_up_sees_the_earlier_question_and_sql(store, model):
    project = store()
    model.queries(COUNT).says("Four.").says("Yes.")
    project.ask("How many orders?", session="s")
    project.ask("Sure?", session="s")
    sent = json.dumps(model.requests[-1]["messages"])
    assert all(part in sent for part in ("How many orders?", COUNT, "Four."))


def test_memory_keeps_to_its_budget_and_old_questions_outlast_their_answers(store, model):
    project = store("")
    for number in range(12):
        model.says("word " * 1000)
        project.ask(f"Question {number}.", session="s")
    sent = json.dumps(model.requests[-1]["messages"])
    assert "Question 0." in sent
    assert len(sent) < 9000


def test_reasoning_reaches_the_model(store, model):
    model.says("Hello.")
    store("reasoning: {effort: high}").ask("Hi")
    assert model.requests[0]["reasoning_effort"] == "high"


def test_the_agents_database_serves_a_tool_that_names_none(store, model, write):
    project = store("database: other\ntools: [{type: execute_sql}]")
    config = (project.root / "config.yml").read_text()
    other = "{name: other, type: duckdb, dataset: more/}, {name: store"
    write({"config.yml": config.replace("{name: store", other), "more/orders.csv": "a\n1\n"})
    model.queries(COUNT).says("One.")
    assert project.ask("How many?").df.n[0] == 1


def test_a_tools_variables_are_bound_as_values(store, model):
    model.queries("select count(*) as n from orders where status = '{{ state }}'").says("Three.")
    project = store("tools: [{type: execute_sql, variables: {state: paid}}]")
    assert project.ask("How many?").df.n[0] == 3


def test_anonymize_is_refused_before_anything_is_sent(store, model):
    with pytest.raises(Unsupported, match=r"analyst.agent.yml:3.*share_with_model"):
        store("anonymize: {type: flash_text}").ask("Who?")
    assert model.requests == []


def test_the_built_in_analyst_is_told_of_a_frame(tmp_path, model, monkeypatch):
    monkeypatch.setenv("OLLAMA_BASE_URL", model.url)
    model.queries('select sum("net sales") as total from df').says("It is 3.")
    frame = pd.DataFrame({"net sales": [1, 2]})
    answer = oxy_nb.Project(tmp_path).ask("Total?", data={"df": frame}, model="ollama:scripted")
    assert answer.df.total[0] == 3
    assert 'df ("net sales" BIGINT)' in model.requests[0]["messages"][0]["content"]


def test_the_built_in_analyst_needs_a_frame(tmp_path):
    with pytest.raises(oxy_nb.OxyError, match="-d df"):
        oxy_nb.Project(tmp_path).ask("Total?")


def test_new_data_keeps_the_sql_and_drops_the_prose(store, model, write):
    project = store(instructions="It is {{ now(fmt='%S.%f') }}.")
    sql = "select count(*) as n from customers where country = 'Spain'"
    model.queries(sql).says("There are 2.")
    project.ask("Customers in spain?")
    assert project.ask("Customers in spain?").replayed
    write({"data/customers.csv": "customer_id,name,country\n1,Al,Spain\n9,Jo,Spain\n8,Mo,Spain\n"})
    answer = project.ask("Customers in spain?")
    assert (answer.sql, answer.df.n[0], answer.text) == (sql, 3, "")


def test_a_new_description_asks_again(store, model, write):
    project = store()
    model.queries(COUNT).says("4").queries(COUNT).says("4")
    project.ask("How many?")
    write({"orders.sem.yml": "table: orders\ndatabase: store\ndescription: Without refunds"})
    assert project.ask("How many?").usage.model_calls == 2
