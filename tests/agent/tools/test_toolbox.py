import re
import threading

import pytest

from oxy_nb.agent.tools.toolbox import check
from oxy_nb.errors import ProjectError, Unsupported

ECHO = {
    "t.py": """
        def echo(count: int, code: str = "none", tags: list[str] = []):
            return [count, code, tags]
    """
}
ECHO_AGENT = 'tools: [{name: echo, type: python, function: "t:echo"}]'


@pytest.mark.parametrize(
    ("arguments", "lesson"),
    [
        ({}, "'count' is a required property"),
        ({"count": "many"}, "`count`: 'many' is not of type 'integer'"),
        ({"count": 1.5}, "not of type 'integer'"),
        ({"count": 1, "cod": "x"}, "no argument `cod`. Did you mean `code`?"),
        ({"count": 1, "tags": [1]}, "`tags[0]`"),
    ],
)
def test_arguments_that_do_not_fit_get_an_error_that_teaches(bench, arguments, lesson):
    bench.open(ECHO_AGENT, ECHO)
    told = bench.call("echo", **arguments)
    assert lesson in told
    assert "echo(count: integer, code: optional string" in told


def test_a_plain_slip_of_type_is_forgiven_and_a_text_stays_as_it_is(bench):
    bench.open(ECHO_AGENT, ECHO)
    assert bench.call("echo", count="5", code="007", tags='["a"]') == '[5,"007",["a"]]'
    assert bench.call("echo", count=5, code=42, tags=None) == '[5,"42",[]]'


def test_a_misspelt_name_is_forgiven_only_where_it_cannot_mean_another_tool(bench):
    agent = """
        tools:
          - {name: get_order, type: python, function: "t:echo"}
          - {name: run, type: execute_sql, database: shop}
    """
    bench.open(agent, ECHO)
    assert bench.call("functions.GetOrder", count=1) == '[1,"none",[]]'
    assert "42" in bench.call("execute_sql", sql="select 42 as n")
    assert "The tools are: get_order, run" in bench.call("set_order", count=1)


def test_names_are_made_valid_for_every_vendor_and_stay_apart(bench):
    names = ["Größe prüfen", "売上", "在庫", "2024 sales", "a" * 70 + "1", "a" * 70 + "2"]
    entries = [f'{{name: "{name}", type: python, function: "t:echo"}}' for name in names]
    bench.open(f"tools: [{', '.join(entries)}]", ECHO)
    assert bench.call("tool_2024_sales", count=1) == '[1,"none",[]]'
    assert len(bench.offered) == len(names)
    assert all(re.fullmatch(r"[A-Za-z_][A-Za-z0-9_-]{0,63}", name) for name in bench.offered)


def test_two_tools_of_one_name_are_an_error(bench):
    def echo():
        pass

    bench.open("tools:\n- {type: execute_sql}\n- {type: execute_sql}")
    with pytest.raises(ProjectError, match=r"main.agent.yml:5: .*same name"):
        bench.ask()
    bench.open(ECHO_AGENT, ECHO)
    with pytest.raises(ProjectError, match="`echo` has the same name"):
        bench.ask(tools=[echo])


@pytest.mark.parametrize("limit", [1, 3])
def test_calls_of_one_turn_run_side_by_side_up_to_the_limit(bench, limit):
    together, running, most = threading.Barrier(limit), [], []

    def work(n: int):
        running.append(n)
        together.wait(30)
        most.append(len(running))
        together.wait(30)
        running.remove(n)
        return n

    bench.open(f"max_tool_concurrency: {limit}")
    bench.calls_at_once(*(("work", {"n": n}) for n in range(6))).says("Done.")
    bench.ask(tools=[work])
    assert max(most) == limit
    assert bench.told == list("012345")


def test_a_chart_waits_for_the_query_of_the_same_turn(bench):
    bench.open("tools: [{type: execute_sql}, {type: visualize}]")
    sql = "select country, sum(amount) as total from orders group by 1"
    bench.calls_at_once(("visualize", {}), ("execute_sql", {"sql": sql})).says("Done.")
    assert bench.ask().chart is not None


def test_a_description_and_a_database_are_templates(bench):
    agent = """
        variables: {store: shop}
        tools: [{type: execute_sql, database: "{{ store }}", description: "Query {{ store }}"}]
    """
    bench.open(agent)
    assert "86" in bench.call("execute_sql", sql="select sum(amount) from orders")
    assert bench.offered["execute_sql"]["description"] == "Query shop"


def test_a_key_in_a_result_does_not_reach_the_model(bench):
    bench.open(ECHO_AGENT, {"t.py": "def echo():\n    return 'key: sk-live-123456'"})
    bench.project.files.secrets.hide("sk-live-123456")
    assert bench.call("echo") == "key: ***"


def test_an_unknown_key_in_a_tool_warns_with_its_line(bench):
    bench.open("tools:\n- type: execute_sql\n  databse: shop")
    bench.model.says("Hello.")
    expected = "main.agent.yml:5: Unknown key `databse` is ignored. Did you mean `database`?"
    assert expected in bench.ask().warnings


GOVERNED = "tools: [{name: metrics, type: semantic_query, topic: sales}, {type: execute_sql}]"


def test_calling_an_unsupported_tool_ends_the_run_before_the_model_can_improvise(bench):
    bench.open(GOVERNED)
    bench.calls_at_once(("execute_sql", {"sql": "select 1"}), ("metrics", {"measures": ["net"]}))
    with pytest.raises(Unsupported, match=r"main.agent.yml:3: .*semantic_query"):
        bench.ask()
    assert len(bench.model.requests) == 1


def test_a_run_that_does_not_call_it_succeeds_and_says_that_nothing_is_governed(bench):
    bench.open(GOVERNED)
    bench.call("execute_sql", sql="select 1 as n")
    assert bench.answer.df["n"].tolist() == [1]
    assert any("semantic layer" in warning for warning in bench.answer.warnings)


def test_an_agent_with_only_governed_tools_is_refused_without_a_model_call(bench):
    bench.open("tools: [{type: semantic_query, topic: sales}, {type: visualize}]")
    with pytest.raises(Unsupported):
        bench.ask()
    assert not bench.model.requests


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ("{type: exeucte_sql}", "Did you mean `execute_sql`"),
        ("{type: dbt_run}", "does not support"),
        ("{type: agent, agent_ref: man.agent.yml}", "Did you mean `main.agent.yml`"),
        ("{type: workflow, workflow_ref: ../x.workflow.yml}", "out of the project"),
        ("{type: mcp, command: [no-such-program]}", "`no-such-program` was not found"),
        ("{type: mcp, command: python gone.py}", "no file `gone.py`"),
        ("{type: mcp, url_var: NO_SUCH_URL}", "needs the variable NO_SUCH_URL"),
        ("{type: retrieval, src: ['../*.md']}", "out of the project"),
        ("{type: provider, tool: websearch}", "Did you mean `web_search`"),
        ("{type: provider, tool: web_search, model: nobody}", "nobody"),
    ],
)
def test_check_raises_what_would_stop_a_tool(bench, entry, message):
    bench.open(f"tools: [{entry}]")
    project = bench.project
    agent = project.files.agent("main.agent.yml")
    with pytest.raises(ProjectError, match=message):
        check(agent.tools[0], agent, project.resources, project.new_run())
