import json
import subprocess
import sys

import pytest

from oxy_nb.cli import main
from oxy_nb.commands.demo import write_demo


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    root = write_demo(tmp_path_factory.mktemp("shop")).root
    (root / "strict.agent.yml").write_text("routes: [queries/*.sql]\nstrategies: [semantic]")
    return root


@pytest.fixture
def oxy(shop, monkeypatch, capsys):
    def oxy(*arguments, status=0):
        monkeypatch.setattr(sys, "argv", ["oxy-nb", "--project", str(shop), *arguments])
        with pytest.raises(SystemExit) as exit:
            main()
        out, err = capsys.readouterr()
        assert exit.value.code == status, err
        return json.loads(out) if "--json" in arguments else out + err

    return oxy


def test_ask_prints_the_table_and_its_badge(oxy):
    text = oxy("ask", "top 2 products in spain")
    assert "product_name" in text and "[verified" in text and "country=Spain" in text


def test_json_has_the_names_of_the_fields(oxy):
    answer = oxy("ask", "revenue by month", "--json")
    assert answer["verified"] and answer["usage"] == {"model_calls": 0, "tokens": 0, "cost": 0}
    assert answer["df"][0]["month"].startswith("2024-01-01") and len(answer["df"]) == 24
    assert answer["decision"]["candidates"][0]["route"] == "queries/revenue_by_month.sql"


def test_route_explains_and_the_ledger_keeps_it(oxy):
    assert "queries/revenue_by_country.sql, by semantic" in oxy("route", "sales", "by", "country")
    assert oxy("ledger", "--json")[-1]["question"] == "sales by country"
    assert "sales by country" in oxy("ledger")


def test_an_abstention_fails_and_lists_the_candidates(oxy):
    text = oxy("ask", "-a", "strict", "revenue by month in Spain", status=1)
    assert "queries/revenue_by_month.sql" in text and "Error: No route" in text


def test_teaching_can_be_undone(oxy):
    question = ["the usual numbers", "-a", "strict"]
    oxy("teach", *question, "queries/revenue_by_month.sql")
    assert oxy("route", *question, "--json")["route"] == "queries/revenue_by_month.sql"
    oxy("teach", *question, "--undo")
    assert oxy("route", *question, "--json")["route"] is None


def test_run_takes_variables(oxy):
    assert len(oxy("run", "queries/top_products.sql", "-v", "n=2", "--json")["df"]) == 2
    assert "whole number" in oxy("run", "queries/top_products.sql", "-v", "n=x", status=1)


def test_data_cannot_steer_the_terminal(oxy):
    assert "\x1b" not in oxy("sql", "select chr(27) || '[2J' as a")


def test_the_project_can_be_listed_built_checked_and_tested(oxy):
    kinds = [row["kind"] for row in oxy("list", "--json")]
    assert (kinds.count("query"), kinds.count("agent"), kinds[0]) == (12, 3, "router")
    assert oxy("build", "--json")[0]["entries"] >= 14
    assert "No problem" in oxy("doctor")
    assert "passed" in oxy("test")
    assert "order_items" in oxy("prompt", "sales")


def test_a_failure_is_one_line_and_not_zero(oxy):
    assert oxy("prompt", "sale", status=1) == (
        "Error: There is no agent `sale`. Did you mean `sales`?\n"
    )
    assert "empty" in oxy("ask", " ", status=1)


def test_help_imports_nothing_heavy():
    script = "import sys, oxy_nb.cli; print({'pandas', 'pydantic', 'duckdb'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"
