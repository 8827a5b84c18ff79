"""The notebooks that ship, run with the real local model."""

import json

import nbformat
import pytest
from nbclient import NotebookClient

from oxy_nb.commands.demo import write_demo
from tests.notebook.front_end import Cell

pytestmark = pytest.mark.local_model

ORDERS_BY_CHANNEL = "select channel, count(*) from orders group by 1"
PRICE_BY_CATEGORY = "select category, avg(price) from products group by 1"
SAME = """
import json, oxy_nb
def table(df):
    return sorted([label, round(float(number), 1)] for label, number in df.values.tolist())
def right(sql):
    return table(oxy_nb.Project().sql(sql).df)
"""


def execute(name, folder, results="None"):
    """Run the demo's copy. Gives the badges of each cell, and the value of `results` at the end."""
    write_demo(folder)
    book = nbformat.read(folder / f"{name}.ipynb", as_version=4)
    book.cells.append(nbformat.v4.new_code_cell(f"{SAME}\nprint(json.dumps({results}))"))
    NotebookClient(book, timeout=900).execute(cwd=str(folder))
    shown = [Cell([o.data for o in cell.get("outputs", []) if "data" in o]) for cell in book.cells]
    badges = [badge for cell in shown for badge in cell.badges]
    return badges, json.loads(book.cells[-1].outputs[-1].text)


def test_the_tour_answers_its_questions_rightly(tmp_path):
    results = (
        f"[table(channels.df), right({ORDERS_BY_CHANNEL!r}), "
        f"table(prices.df), right({PRICE_BY_CATEGORY!r}), top.usage.model_calls]"
    )
    badges, (channels, orders, prices, averages, calls) = execute("tour", tmp_path, results)
    assert badges == ["✓ Verified", "✓ Verified", "Written by a model", "Written by a model"]
    assert (channels, prices, calls) == (orders, averages, 0)


def test_the_routing_notebook_verifies_all_but_the_near_miss(tmp_path):
    badges, _ = execute("routing", tmp_path)
    assert badges == ["✓ Verified", "Routed", "✓ Verified", "✓ Verified"]


def test_your_own_frame_and_folder_are_answered_rightly(tmp_path):
    badges, tables = execute("your_data", tmp_path, "[table(speed.df), table(slowest.df)]")
    assert badges == ["Written by a model", "Your SQL"]
    assert tables == [[["rail", 2], ["road", 4.5]], [["road", 6]]]
