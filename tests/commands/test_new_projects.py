import sqlite3
import subprocess
import sys

import duckdb
import pytest

from oxy_nb import OxyError, Project
from oxy_nb.commands.bundled import bundled
from oxy_nb.commands.demo import write_demo
from oxy_nb.commands.init import init_project


def test_the_demo_answers_a_verified_question_with_no_model(root):
    write_demo(root)
    answer = Project(root).ask("top 3 products in spain")
    assert answer.verified and answer.usage.model_calls == 0
    assert answer.variables == {"n": 3, "country": "Spain"}
    assert len(answer.df) == 3


def test_the_demos_data_is_what_its_script_writes(write, root):
    shop = bundled("examples/shop")
    write({"make_data.py": (shop / "make_data.py").read_bytes(), "data/orders.csv": ""})
    subprocess.run([sys.executable, root / "make_data.py"], check=True)
    written = {path.name: path.read_bytes() for path in (root / "data").iterdir()}
    assert written == {path.name: path.read_bytes() for path in (shop / "data").iterdir()}


def test_the_demo_keeps_edited_files(root):
    write_demo(root)
    (root / "queries/top_products.sql").write_text("mine")
    (root / "queries/top_customers.sql").unlink()
    assert write_demo(root).written == ["queries/top_customers.sql"]
    assert (root / "queries/top_products.sql").read_text() == "mine"


def test_the_demo_takes_another_model(root):
    write_demo(root, "anthropic:some-model")
    [model] = Project(root).files.config.models
    assert (model.name, model.vendor, model.model_ref) == ("default", "anthropic", "some-model")
    assert model.key_var == "ANTHROPIC_API_KEY"


def test_the_demo_is_not_mixed_into_another_project(write):
    with pytest.raises(OxyError, match="another project"):
        write_demo(write({"config.yml": ""}))


@pytest.mark.parametrize("kind", ["folder", "duckdb", "sqlite"])
def test_init_writes_a_project_that_answers(write, root, model, kind):
    source = write({"My data: 1/sales.csv": "sold\n5\n"}) / "My data: 1"
    if kind != "folder":
        source = root / "sales #1.db"
        connection = {"duckdb": duckdb, "sqlite": sqlite3}[kind].connect(str(source))
        connection.execute("create table sales as select 5 as sold")
        connection.close()
    init_project(source, root)
    config = (root / "config.yml").read_text().partition("models:")[0]
    write({"config.yml": config + f"models: [{model.config.replace('scripted', 'default', 1)}]"})
    model.queries("select sum(sold) from sales").says("5 were sold.")
    answer = Project(root).ask("How many were sold?")
    assert (answer.df.iloc[0, 0], answer.usage.model_calls, answer.warnings) == (5, 2, [])


def test_init_overwrites_nothing(write, root):
    write({"data/a.csv": "a\n1\n", "analyst.agent.yml": "mine"})
    with pytest.raises(OxyError, match="nothing was written"):
        init_project(root / "data", root)
    assert (root / "analyst.agent.yml").read_text() == "mine"
    assert not (root / "config.yml").exists()
