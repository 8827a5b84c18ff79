import json
import threading

import oxy_nb

BY_REGION = [["North", "40"], ["South", "25"], ["West", "7"]]
NEAR_MISS = "sales by region in winter"


def settled(kernel, cell):
    """Wait for the work that a click started."""
    kernel.wait(lambda: cell.badges and "Stop" not in kernel.labels(cell) and kernel.labels(cell))


def ledger(shop):
    with oxy_nb.Project(shop) as project:
        return project.ledger()


def test_a_million_rows_page_and_sort_in_the_kernel(kernel):
    before = kernel.received
    cell = kernel.run("%%oxy sql\nselect i from range(1000000) t(i)")
    kernel.click(cell, "Next ›")
    assert cell.rows[0] == ["10"]
    assert "Rows 11–20 of 1,000,000" in cell.text
    kernel.pick(cell, "Sort", "i ↓")
    assert cell.rows[0] == ["999999"]
    kernel.click(cell, "‹ Previous")
    assert cell.rows[0] == ["999999"]
    kernel.pick(cell, "Sort", "as returned")
    assert (cell.rows[0], kernel.find(cell, "Sort")[1]["index"]) == (["0"], 0)
    assert kernel.received - before < 200_000


def test_a_click_charts_the_table_into_the_saved_output(kernel):
    cell = kernel.run("%agent sales by region")
    kernel.click(cell, "Chart")
    bars = cell.page.img["src"]
    assert bars.startswith("data:image/svg+xml")
    kernel.pick(cell, "Kind", "pie")
    assert cell.page.img["src"] != bars
    kernel.click(cell, "Remove chart")
    assert cell.page.img is None


def test_prompts_are_sent_to_the_browser_only_when_asked_for(kernel, model):
    model.queries("select 1").says("One.")
    cell = kernel.run("%%agent analyst\nq")
    assert "Private instructions" not in json.dumps([cell.outputs, kernel.controls(cell)])
    widgets = len(kernel.widgets)
    kernel.click(cell, "What was sent")
    assert "Private instructions" in kernel.panel(cell).get_text()
    assert "Private instructions" not in json.dumps(cell.outputs)
    kernel.click(cell, "What was sent")
    assert len(kernel.widgets) == widgets


def test_the_cell_that_edit_offers_gives_the_same_table(kernel, model):
    kernel.run("import pandas as pd\ndf = pd.DataFrame({'x': ['<\"é\">']})")
    model.queries("select x, '\"it''s\"' as y from df").says("Done.")
    cell = kernel.run("%%agent analyst -d df\nq")
    edit = kernel.panel(cell).find("button", string="Edit SQL")
    assert kernel.run(edit["data-text"]).rows == cell.rows == [['<"é">', '"it\'s"']]


def test_an_abstention_ends_the_cell_and_a_click_continues_it(kernel):
    cell = kernel.run(f"%%agent strict -o answer\n{NEAR_MISS}", fails=True)
    assert (cell.error["ename"], cell.badges) == ("NoRoute", ["No route fits"])
    assert "queries/by_region.sql" in cell.text
    outputs = len(cell.outputs)
    kernel.click(cell, "Run")
    settled(kernel, cell)
    assert (cell.rows, len(cell.outputs)) == (BY_REGION, outputs)
    assert "--route queries/by_region.sql" in cell.text
    assert kernel.value("answer.decision.strategy") == "manual"


def test_a_click_corrects_the_route_and_can_be_undone(kernel, model, shop):
    model.says("I do not know.")
    cell = kernel.run(f"%agent {NEAR_MISS}")
    kernel.click(cell, "Change route")
    kernel.click(cell, "Teach")
    assert "does not account for winter" in kernel.panel(cell).get_text()
    assert not (shop / "shop.examples.yml").exists()
    kernel.click(cell, "Teach anyway")
    settled(kernel, cell)
    assert cell.rows == BY_REGION
    assert kernel.run(f"%%agent --new\n{NEAR_MISS}").badges == ["✓ Verified"]
    kernel.click(cell, "Undo")
    assert kernel.run(f"%route {NEAR_MISS}").badges == ["Routed"]


def test_work_that_a_click_started_can_be_stopped_and_shows_its_errors(kernel, model, write):
    write(
        {"strict.agent.yml": "type: routing\nstrategies: [keywords]\nroutes: [analyst.agent.yml]"}
    )
    release = threading.Event()
    model.then(lambda handler: release.wait(120))
    cell = kernel.run("%%agent strict\nwill it rain?", fails=True)
    kernel.pick(cell, "Another route", "analyst.agent.yml")
    kernel.click(cell, "Run", -1)
    kernel.wait(lambda: model.requests)
    kernel.click(cell, "Stop")
    kernel.wait(lambda: "Stopped." in cell.text and "Change route" in kernel.labels(cell))
    release.set()
    kernel.click(cell, "Change route")
    kernel.pick(cell, "Another route", "analyst.agent.yml")
    kernel.click(cell, "Run", -1)
    kernel.wait(lambda: "no reply is queued" in cell.text)


def test_saving_previews_first_and_the_question_is_then_verified(kernel, model, shop):
    model.queries("select max(amount) as most from sales").says("It is 30.")
    cell = kernel.run("%agent What is the largest sale?")
    kernel.click(cell, "Save as verified")
    kernel.type(cell, "File name", "largest")
    preview = kernel.panel(cell).select_one("pre").get_text()
    assert not (shop / "queries/largest.sql").exists()
    kernel.click(cell, "Save")
    assert (shop / "queries/largest.sql").read_text().strip() == preview
    again = kernel.run("%agent What is the largest sale?")
    assert (again.badges, again.rows) == (["✓ Verified"], [["30"]])


def test_your_own_sql_is_saved_under_a_question(kernel):
    cell = kernel.run("%%oxy sql\nselect min(amount) from sales")
    kernel.click(cell, "Save as verified")
    kernel.type(cell, "Question", "smallest sale")
    kernel.click(cell, "Save")
    assert kernel.run("%agent smallest sale").rows == [["5"]]


def test_a_follow_up_is_saved_only_under_a_question_that_stands_alone(kernel, model, shop):
    kernel.run("%agent sales by region")
    model.queries("select month, count(*) as n from sales group by 1").says("Done.")
    cell = kernel.run("%agent and by month?")
    kernel.click(cell, "Save as verified")
    assert kernel.panel(cell).select(".oxy-error")
    assert kernel.find(cell, "Save")[1]["disabled"]
    kernel.type(cell, "Question", "number of sales by month")
    kernel.click(cell, "Save")
    assert len(list((shop / "queries").iterdir())) == 3


def test_the_inspector_ranks_as_you_type_with_no_model_or_ledger_entry(kernel, model, shop, write):
    router = (shop / "shop.agent.yml").read_text().replace("[semantic]", "[semantic, intent]")
    write({"shop.agent.yml": router + "model: scripted\n"})
    cell = kernel.run("%route sales by region")
    assert "queries/by_region.sql" in kernel.panel(cell).select_one(".oxy-chosen").get_text()
    kernel.type(cell, "Question", "best 3 months")
    assert "queries/top_months.sql" in kernel.panel(cell).select_one(".oxy-chosen").get_text()
    assert "n = 3" in kernel.panel(cell).get_text()
    kernel.type(cell, "Question", NEAR_MISS)
    assert kernel.panel(cell).mark.get_text() == "winter"
    kernel.type(cell, "Question", "x" * 20_000)
    assert kernel.panel(cell).select(".oxy-error")
    assert (len(ledger(shop)), model.requests) == (1, [])
    assert "“sales by region”" in cell.text


def test_the_inspector_shows_runs_and_teaches_a_candidate(kernel, shop):
    cell = kernel.run("%route")
    assert ["queries/by_region.sql", "sales by region"] in cell.rows
    kernel.type(cell, "Question", NEAR_MISS)
    kernel.click(cell, "Source")
    assert "group by region" in kernel.panel(cell).pre.get_text()
    kernel.click(cell, "Run")
    kernel.wait(lambda: "Sort" in kernel.labels(cell))
    assert "North40" in kernel.panel(cell).get_text()
    kernel.click(cell, "Teach")
    kernel.click(cell, "Cancel")
    assert not (shop / "shop.examples.yml").exists()
    kernel.click(cell, "Teach")
    kernel.click(cell, "Teach anyway")
    assert kernel.panel(cell).select_one(".oxy-badge").get_text() == "✓ Verified"
    kernel.click(cell, "Undo")
    assert kernel.panel(cell).select_one(".oxy-badge").get_text() == "Routed"


def test_the_other_tabs_list_confusable_routes_and_frequent_questions(kernel, write):
    write({"queries/twin.sql": "/*\noxy:\n  embed: [sales by regions]\n*/\nselect 1"})
    kernel.run("%route will it rain?\n%route will it rain?")
    cell = kernel.run("%route")
    kernel.click(cell, "Routes")
    pairs, routes = kernel.panel(cell)("tbody")
    assert {c.get_text() for c in pairs("code")} == {"queries/by_region.sql", "queries/twin.sql"}
    assert len(routes("tr")) >= 3
    kernel.type(cell, "Filter", "BEST")
    assert [c.get_text() for c in kernel.panel(cell)("code")] == ["queries/top_months.sql"]
    kernel.click(cell, "Ledger")
    frequent, latest = kernel.panel(cell)("tbody")
    assert [cell.get_text() for cell in frequent("td")][:2] == ["will it rain?", "2"]
    assert len(latest("tr")) == 2
