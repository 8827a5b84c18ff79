import shutil
from pathlib import Path

import pytest

import oxy_nb

EXAMPLE = Path(__file__).parents[3] / "examples" / "tool_routing"
FUNCTIONS = {
    "t.py": '''
        def weather(city: str):
            """Get the forecast for a city."""
            return f"Sunny in {city}"

        def convert(amount: float):
            """Convert money between currencies."""
            return amount * 2

        def translate(text: str):
            """Put a text into another language."""
    '''
}
TOOLS = """
tools:
  - {name: weather, type: python, function: "t:weather"}
  - {name: convert, type: python, function: "t:convert"}
  - {name: translate, type: python, function: "t:translate"}
  - {name: run, type: execute_sql, database: shop}
"""


def found(told):
    return [line.partition("(")[0] for line in told.splitlines()[:-1]]


def test_the_model_sees_two_tools_and_the_exposed_ones_and_finds_the_rest(bench, model):
    bench.open(TOOLS + "tool_routing: {top_k: 2, expose: [run]}", FUNCTIONS)
    model.calls("search_tools", query="Will it rain in Oslo?")
    model.calls("call_tool", name="weather", arguments={"city": "Oslo"}).says("Sunny.")
    answer = bench.ask()
    assert list(bench.offered) == ["search_tools", "call_tool", "run"]
    assert "forecast" not in str(model.requests[0])
    assert bench.told[0].startswith("weather(city: string): Get the forecast for a city.\n")
    assert len(found(bench.told[0])) == 2
    assert bench.told[1] == "Sunny in Oslo"
    assert [s.name for s in answer.steps if s.kind == "tool"] == ["search_tools", "weather"]
    assert bench.project.prompt("main", "Go ahead") == model.requests[0]["messages"][0]["content"]


def test_a_tool_must_have_been_found_for_this_question_before_it_runs(bench, model):
    bench.open(TOOLS + "tool_routing: {top_k: 1}", FUNCTIONS)
    model.calls("call_tool", name="convert", arguments={"amount": 2}).calls("convert", amount=3)
    model.calls("search_tools", query="rain").calls("convert", amount=4)
    model.calls("search_tools", query="dollars to euros").calls("convert", amount=5).says("Done.")
    bench.ask()
    assert ["was not run" in told for told in bench.told] == [True, True, False, True, False, False]
    assert bench.told[-1] == "10.0"
    assert "was not run" in bench.call("convert", amount=5)


@pytest.mark.parametrize(
    ("call", "told"),
    [
        ({"name": "convert", "arguments": {"amount": 2}}, "4.0"),
        ({"name": "convert", "args": '{"amount": 2}'}, "4.0"),
        ({"tool": "convert", "amount": 2}, "4.0"),
        ({"name": "convert", "arguments": {"amount": "two"}}, "not of type 'number'"),
        ({"name": "convert", "arguments": [2]}, "one JSON object"),
        ({"name": "teleport", "arguments": {}}, "no tool `teleport`"),
        ({"name": "call_tool", "arguments": {}}, "no tool `call_tool`"),
        ({"amount": 2}, "call_tool(name: string, arguments: object"),
    ],
)
def test_call_tool_validates_against_the_tools_own_schema(bench, call, told):
    bench.open(TOOLS + "tool_routing: {enforce_search_before_call: false}", FUNCTIONS)
    assert told in bench.call("call_tool", **call)


def test_a_tool_outside_the_pool_cannot_be_found_or_called(bench):
    routing = "tool_routing: {pool: [weather, convrt], enforce_search_before_call: false}"
    bench.open(TOOLS + routing, FUNCTIONS)
    assert found(bench.call("search_tools", query="convert")) == ["weather"]
    assert "no tool" in bench.call("call_tool", name="convert", arguments={"amount": 1})
    assert "no tool" in bench.call("convert", amount=1)
    assert any("Did you mean `convert`" in warning for warning in bench.answer.warnings)


def test_the_projects_settings_apply_to_every_agent_and_an_agent_overrides_key_by_key(bench):
    defaults = "{tool_routing: {top_k: 1, expose: [execute_sql, absent]}}"
    bench.open(TOOLS, FUNCTIONS, defaults)
    assert len(found(bench.call("search_tools", query="rain"))) == 1
    assert not any("absent" in warning for warning in bench.answer.warnings)
    bench.open(TOOLS + "tool_routing: {top_k: 2}", FUNCTIONS, defaults)
    assert len(found(bench.call("search_tools", query="rain"))) == 2
    assert list(bench.offered) == ["search_tools", "call_tool", "run"]
    bench.open(TOOLS + "tool_routing: false", FUNCTIONS, defaults)
    assert bench.call("convert", amount=1) == "2.0"
    assert list(bench.offered) == ["weather", "convert", "translate", "run"]


def test_a_pooled_query_gives_its_table_and_a_passed_function_joins_the_pool(bench, model):
    def dice():
        """Roll a die."""

    bench.open(TOOLS + "tool_routing: {pool: [run]}", FUNCTIONS)
    model.calls("search_tools", query="roll a die")
    model.calls("call_tool", name="run", arguments={"sql": "select 6 as n"}).says("Six.")
    answer = bench.ask(tools=[dice])
    assert found(bench.told[0]) == ["dice", "run"]
    assert (answer.sql, answer.df["n"].tolist()) == ("select 6 as n", [6])


def test_the_example_project_answers(root, model):
    shutil.copytree(EXAMPLE, root, dirs_exist_ok=True, ignore=shutil.ignore_patterns(".oxy_nb"))
    config = (root / "config.yml").read_text()
    (root / "config.yml").write_text(config.replace("models:\n", f"models:\n  - {model.config}\n"))
    model.calls("search_tools", query="Where is parcel P-1002?")
    model.calls("call_tool", name="track_parcel", arguments={"number": "P-1002"})
    model.calls("search_tools", query="250 dollars in euros")
    arguments = {"amount": 250, "source": "USD", "target": "EUR"}
    model.calls("call_tool", name="convert_currency", arguments=arguments).says("Done.")
    with oxy_nb.Project(root) as project:
        answer = project.ask(
            "Where is parcel P-1002, and what is 250 dollars in euros?", model="scripted"
        )
    results = {step.name: step.output for step in answer.steps if step.kind == "tool"}
    assert "Rotterdam" in results["track_parcel"]
    assert results["convert_currency"] == "230.00 EUR"
    assert not answer.warnings


def test_after_an_empty_reply_the_found_tools_are_offered_by_name(bench, model):
    bench.open(TOOLS + "tool_routing: {top_k: 1}", FUNCTIONS)
    model.calls("search_tools", query="rain").says("").calls("weather", city="Oslo").says("Sunny.")
    assert bench.ask().text == "Sunny."
    assert bench.told[-1] == "Sunny in Oslo"
    assert list(bench.offered) == ["search_tools", "call_tool", "weather"]
