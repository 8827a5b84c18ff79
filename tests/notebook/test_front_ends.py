"""Other ways to run and read a notebook: nbclient, nbconvert, the terminal, and our kernel."""

import json
import subprocess
import sys

import duckdb
import nbformat
import pytest
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError
from nbconvert import HTMLExporter

from oxy_nb.commands.bundled import bundled
from tests.notebook.front_end import PATIENCE, FrontEnd, soup


def notebook(*sources):
    return nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, sources)))


def run_all(book, folder):
    NotebookClient(book, timeout=PATIENCE, startup_timeout=PATIENCE).execute(cwd=str(folder))
    return [cell.outputs for cell in book.cells]


def test_run_all_again_needs_no_model_and_gives_the_same_notebook_which_exports(shop, model):
    model.queries("select max(amount) as most from sales").says("The largest is 30.")
    book = notebook(
        "%load_ext oxy_nb\n%route best 3 months",
        "%agent sales by region",
        "%%agent -o answer\nWhat is the largest sale?",
        "answer",
    )
    run_all(book, shop)
    model.stop()
    assert run_all(book, shop) == run_all(book, shop)
    assert len(model.requests) == 2
    assert "Private instructions" not in json.dumps(book)

    del book.metadata["widgets"]
    page = soup(HTMLExporter(template_name="basic").from_notebook_node(book)[0])
    for shown in "queries/top_months.sql", "✓ Verified", "North", "The largest is 30.", "Replayed":
        assert shown in page.get_text()
    assert not page("script")
    assert "Box(" not in page.get_text()


def test_an_abstention_stops_run_all(shop):
    book = notebook(
        "%load_ext oxy_nb\n%route Which?", "%%agent strict\nwill it rain?", "print('too far')"
    )
    with pytest.raises(CellExecutionError, match="NoRoute"):
        run_all(book, shop)
    assert not book.cells[2].outputs
    assert "Give %load_ext a cell of its own" in str(book.cells[0].outputs)


def test_the_terminal_gets_text(shop, model):
    model.queries("select 7 as n").says("It is seven.")
    typed = "%load_ext oxy_nb\n%%agent analyst\nHow many?\n\n\n%route Which months were best?\n"
    typed += "import sys; print('widgets:', 'ipywidgets' in sys.modules)\n"
    command = [sys.executable, "-m", "IPython", "--simple-prompt", "--no-confirm-exit"]
    printed = subprocess.run(
        command, input=typed, cwd=shop, capture_output=True, encoding="utf-8", timeout=PATIENCE
    ).stdout
    assert "[Written by a model]\n\nn\n7\n(1 row)\n\nIt is seven.\n\nselect 7 as n" in printed
    assert "queries/top_months.sql" in printed
    assert "widgets: False" in printed
    assert "<div" not in printed


def test_our_kernel_has_the_extension_loaded_and_nothing_heavy(shop, monkeypatch):
    monkeypatch.setenv("JUPYTER_PATH", str(bundled("jupyter-config")))
    kernel = FrontEnd(shop, "oxy-nb")
    try:
        heavy = {"pandas", "pydantic", "duckdb", "ipywidgets", "click", "jinja2", "numpy"}
        assert kernel.value(f"sorted({heavy} & set(__import__('sys').modules))") == []
        assert kernel.run("%%oxy sql\nselect count(*) from sales").rows == [["5"]]
    finally:
        kernel.close()


def test_a_database_file_is_free_between_cells(kernel, write, shop):
    write({"config.yml": "databases: [{name: db, type: duckdb, path: shop.duckdb}]"})
    for total in 1, 2:
        with duckdb.connect(shop / "shop.duckdb") as writer:
            writer.execute(f"create or replace table t as select {total} as n")
        assert kernel.run("%%oxy sql\nfrom t").rows == [[str(total)]]
