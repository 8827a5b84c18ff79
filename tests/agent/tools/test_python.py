import asyncio
import datetime
import enum
import functools
import sys
import threading

import pandas as pd
import polars as pl
import pydantic
import pytest

import oxy_nb
from oxy_nb.errors import ProjectError

FX = 'tools: [{name: fx, type: python, function: "rates:convert"}]'
RATES = '''
    from __future__ import annotations
    from typing import TYPE_CHECKING, Literal
    if TYPE_CHECKING:
        from somewhere import Note

    def convert(amount: float, to: Literal["EUR", "JPY"] = "EUR", note: Note = None):
        """Convert dollars.

        Args:
            amount: How many dollars.
        """
        return {"amount": amount * 2, "currency": to}
'''


def use(bench, function, defaults="{}", /, **arguments):
    bench.open("", defaults=defaults)
    bench.model.calls(function.__name__, **arguments).says("Done.")
    return bench.ask(tools=[function])


def test_the_schema_comes_from_the_signature_and_docstring(bench):
    bench.open(FX, {"rates.py": RATES})
    assert bench.call("fx", amount=21) == '{"amount":42.0,"currency":"EUR"}'
    tool = bench.offered["fx"]
    assert tool["description"] == "Convert dollars."
    assert tool["parameters"]["required"] == ["amount"]
    properties = tool["parameters"]["properties"]
    assert properties["amount"] == {"type": "number", "description": "How many dollars."}
    assert properties["to"]["enum"] == ["EUR", "JPY"]
    [step] = [step for step in bench.answer.steps if step.kind == "tool"]
    assert (step.name, step.input, step.output) == ("fx", '{"amount": 21}', bench.told[0])


def test_an_edit_of_the_same_size_to_an_imported_file_is_picked_up(bench, root):
    module = "def convert():\n    from lib.table import RATE\n    return RATE"
    bench.open(FX, {"rates.py": module, "lib/table.py": "RATE = 1"})
    assert bench.call("fx") == "1"
    (root / "lib/table.py").write_text("RATE = 2")
    assert bench.call("fx") == "2"
    assert not list(root.rglob("__pycache__"))


def test_an_unchanged_module_keeps_its_state(bench):
    bench.open(FX, {"rates.py": "n = []\ndef convert():\n    n.append(1)\n    return len(n)"})
    assert [bench.call("fx"), bench.call("fx")] == ["1", "2"]


def test_two_projects_with_the_same_module_names_do_not_mix(bench, root, model):
    module = "import helper\ndef convert():\n    return helper.NAME"
    bench.open(FX, {"rates.py": module, "helper.py": "NAME = 'first'"})
    second = root.with_name("second")
    second.mkdir()
    for name in "config.yml", "main.agent.yml", "rates.py":
        (second / name).write_text((root / name).read_text())
    (second / "helper.py").write_text("NAME = 'second'")
    assert bench.call("fx") == "first"
    model.calls("fx").says("Done.")
    with oxy_nb.Project(second) as project:
        project.ask("Go ahead")
    assert bench.told == ["second"]
    assert bench.call("fx") == "first"
    assert not {"rates", "helper"} & set(sys.modules)


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({}, r"main.agent.yml:3: .*needs rates.py"),
        ({"rates.py": "def covert(): pass"}, "Did you mean `covert`"),
        ({"rates.py": "x = 1\ndef convert(:"}, "rates.py:2: .*SyntaxError"),
        ({"rates.py": "x = 1\nimport no_such_package"}, "rates.py:2: .*no_such_package"),
        ({"rates.py": "raise SystemExit(3)"}, "rates.py:1: .*SystemExit"),
        ({"rates.py": "import io\ndef convert(f: io.StringIO): pass"}, "cannot pass `f`"),
    ],
)
def test_a_function_that_cannot_be_used_is_reported_with_its_place(bench, files, message):
    bench.open(FX, files)
    with pytest.raises(ProjectError, match=message):
        bench.ask()


def test_a_module_linked_from_outside_the_root_is_not_run(bench, root):
    outside = root.with_name("outside.py")
    outside.write_text("def convert(): pass")
    (root / "rates.py").symlink_to(outside)
    bench.open(FX)
    with pytest.raises(ProjectError, match="out of the project"):
        bench.ask()


def test_arguments_arrive_as_the_annotated_types(bench):
    class Size(enum.Enum):
        BIG = "big"

    class Place(pydantic.BaseModel):
        city: str

    seen = []

    def book(day: datetime.date, /, size: Size, place: Place, json: int = 7, **more):
        seen.append((day, size, place, json, more))

    use(bench, book, day="2024-03-01", size="big", place={"city": "Oslo"}, pets=2)
    assert seen == [(datetime.date(2024, 3, 1), Size.BIG, Place(city="Oslo"), 7, {"pets": 2})]


def test_partials_methods_lambdas_and_callable_objects_are_tools(bench):
    class Counter:
        def __call__(self, n: int):
            return n + 1

        def double(self, n: int):
            return n * 2

    def scale(n: int, by: int):
        return n * by

    bench.open("")
    names = "Counter", "double", "scale", "lambda"
    bench.calls_at_once(*((name, {"n": 4}) for name in names)).says("Done.")
    bench.ask(tools=[Counter(), Counter().double, functools.partial(scale, by=3), lambda n: -n])
    assert bench.told == ["5", "8", "12", "-4"]


def test_an_async_function_runs_while_the_caller_has_a_loop_of_its_own(bench):
    async def later(word: str):
        await asyncio.sleep(0)
        return word.upper()

    async def cell():
        use(bench, later, word="hi")

    asyncio.run(cell())
    assert bench.told == ["HI"]


@pytest.mark.parametrize(
    "table",
    [
        pd.DataFrame({"city": ["Oslo", "Rome"], "n": [1, 2]}),
        pd.DataFrame({"city": ["Oslo", "Rome"], "n": [1, 2]}).groupby("city")["n"].sum(),
        pl.DataFrame({"city": ["Oslo", "Rome"], "n": [1, 2]}),
    ],
    ids=["pandas", "grouped", "polars"],
)
def test_a_returned_table_is_the_answers_table(bench, table):
    def cities():
        return table

    answer = use(bench, cities)
    assert answer.df.to_dict("list") == {"city": ["Oslo", "Rome"], "n": [1, 2]}
    assert "Rome,2" in bench.told[0]


@pytest.mark.parametrize("error", [ValueError("no rate"), SystemExit(2), KeyboardInterrupt()])
def test_a_crash_is_told_to_the_model_and_the_run_goes_on(bench, error):
    def crash():
        raise error

    answer = use(bench, crash)
    assert answer.text == "Done."
    assert type(error).__name__ in bench.told[0]
    assert [bool(step.error) for step in answer.steps if step.kind == "tool"] == [True]


def test_a_function_that_spins_is_timed_out_and_really_stops(bench):
    stopped = threading.Event()

    def spin():
        try:
            while True:
                sum(range(100))
        finally:
            stopped.set()

    assert use(bench, spin, "{tool_timeout: 0.5}").text == "Done."
    assert "timed out" in bench.told[0]
    assert stopped.wait(20)


def test_a_coroutine_that_hangs_is_cancelled(bench):
    stopped = threading.Event()

    async def hang():
        try:
            await asyncio.Event().wait()
        finally:
            stopped.set()

    use(bench, hang, "{tool_timeout: 0.5}")
    assert stopped.wait(20)


def test_megabytes_are_cut_and_the_model_is_told_so(bench):
    def dump():
        return "x" * 5_000_000

    answer = use(bench, dump)
    assert len(bench.told[0]) < 20_000
    assert "of 5,000,000 characters" in bench.told[0]
    assert max(len(step.output) for step in answer.steps) < 20_000


@pytest.mark.parametrize("kind", ["table", "text", "error"])
def test_no_value_reaches_a_model_that_may_see_only_the_schema(bench, kind):
    def look_up():
        if kind == "error":
            raise KeyError("Zorblatt")
        return pd.DataFrame({"name": ["Zorblatt"]}) if kind == "table" else {"name": "Zorblatt"}

    answer = use(bench, look_up, "{share_with_model: schema}")
    assert "Zorblatt" not in bench.sent
    assert "Zorblatt" in f"{answer.text} {answer.df} {[step.error for step in answer.steps]}"


def test_an_entry_can_declare_that_its_results_may_be_shared(bench):
    agent = 'tools: [{name: fx, type: python, function: "rates:convert", share_with_model: rows}]'
    bench.open(agent, {"rates.py": RATES}, "{share_with_model: schema}")
    assert "42" in bench.call("fx", amount=21)
