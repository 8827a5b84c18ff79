"""Real JupyterLab in Chromium."""

import os
import shutil
import threading

import pytest
from playwright.sync_api import expect

from tests.notebook.conftest import private_environment
from tests.notebook.lab import CHROMIUM, running_lab

pytestmark = pytest.mark.browser

NEAR_MISS = "sales by region in winter"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    if CHROMIUM is None:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("chromium is not on PATH")
    root, home = tmp_path_factory.mktemp("served"), tmp_path_factory.mktemp("jupyter")
    with private_environment(tmp_path_factory), running_lab(root, home) as lab:
        yield lab


@pytest.fixture
def lab(server, shop):
    shutil.rmtree(server.root / "shop", ignore_errors=True)
    shutil.copytree(shop, server.root / "shop")
    yield server
    server.shut()


def button(cell, name):
    return cell.get_by_role("button", name=name, exact=True).first


def visible(cell, selector):
    return cell.locator(f"{selector}:visible")


def test_inspect_type_teach_and_choose(lab, model):
    lab.new(
        "shop/route.ipynb",
        "%route Which months were best?",
        f"%%agent strict\n{NEAR_MISS}",
        "print('too far')",
    )
    lab.command("notebook:run-all-cells")
    inspector, abstained = lab.cell(0), lab.cell(1)
    expect(visible(abstained, ".oxy-badge")).to_have_text("No route fits")
    expect(visible(abstained, ".jp-RenderedText")).to_contain_text("NoRoute")
    button(abstained, "Run").click()
    expect(abstained.get_by_role("cell", name="North")).to_be_visible()
    expect(abstained).to_contain_text("--route queries/by_region.sql")
    expect(visible(abstained, ".jp-RenderedText")).to_have_count(0)
    expect(lab.cell(2).locator(".jp-OutputArea-output")).to_have_count(0)

    box = inspector.get_by_label("Question")
    expect(box).to_have_value("Which months were best?")
    box.fill("")
    box.press_sequentially(NEAR_MISS)
    expect(visible(inspector, "mark").first).to_have_text("winter")
    button(inspector, "Teach").click()
    expect(visible(inspector, ".oxy-warning")).to_contain_text("does not account for winter")
    button(inspector, "Teach anyway").click()
    expect(visible(inspector, ".oxy-badge")).to_have_text("✓ Verified")
    assert NEAR_MISS in (lab.root / "shop/shop.examples.yml").read_text()
    button(inspector, "Ledger").click()
    expect(inspector).to_contain_text("Which months were best?")
    assert not model.requests


def test_ask_save_stop_and_reopen(lab, model):
    page, name = lab.page, "shop/ask.ipynb"
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    prose = "From $5 to $30. ![x](http://h.test/x.png) <img src=x onerror='window.ran=1'>"
    model.queries("select region, max(amount) as most from sales group by 1 order by 1").says(prose)
    lab.new(
        name,
        "%agent What is the largest sale in each region?",
        "%%agent analyst\nTake your time",
        "%route sales by region",
    )
    answer = lab.run(0)
    expect(visible(answer, ".oxy-prose")).to_contain_text("From $5 to $30.")

    button(answer, "Chart").focus()
    page.keyboard.press("Enter")
    expect(answer.get_by_alt_text("A chart of the table")).to_be_visible()
    button(answer, "Save as verified").click()
    answer.get_by_label("File name").fill("largest")
    expect(answer).to_contain_text("queries/largest.sql")
    button(answer, "Save").click()
    expect(answer).to_contain_text("Saved as queries/largest.sql")
    button(answer, "What was sent").click()
    expect(answer).to_contain_text("Private instructions")

    release = threading.Event()
    model.then(lambda handler: release.wait(120))
    slow = lab.start_cell(1)
    expect(visible(slow, ".oxy-progress")).to_be_visible()
    lab.command("notebook:interrupt-kernel")
    expect(slow).to_contain_text("Stopped.")
    release.set()
    expect(lab.run(2).get_by_label("Question")).to_be_visible()

    button(answer, "Copy SQL").click()
    expect(button(answer, "Copied")).to_be_visible()
    assert page.evaluate("navigator.clipboard.readText()").startswith("select region, max")
    button(answer, "Edit SQL").click()
    expect(lab.cell(1)).to_contain_text("%%oxy sql db")
    expect(lab.run(1).get_by_role("cell", name="West")).to_be_visible()

    saved = lab.save(name)
    assert "Private instructions" not in str(saved)

    lab.start()
    lab.open(name)
    lab.cell(1).get_by_label("Sort").select_option("most ↑")
    expect(visible(lab.cell(1), "td").first).to_have_text("West")

    lab.shut()
    lab.open(name)
    expect(lab.cell(0)).to_contain_text("model not found")
    assert "model not found" not in page.inner_text("body")
    expect(lab.cell(0).get_by_role("cell", name="North")).to_be_visible()
    expect(lab.cell(0).get_by_alt_text("A chart of the table")).to_be_visible()
    expect(visible(lab.cell(3), "meter").first).to_be_visible()

    # With a cell changed behind its back, JupyterLab no longer trusts the notebook.
    lab.shut()
    (lab.root / name).write_text((lab.root / name).read_text().replace("your time", "a while"))
    lab.open(name)
    expect(visible(lab.cell(0), ".oxy-prose")).to_contain_text("From $5 to $30.")
    expect(lab.cell(0).locator(".oxy style")).to_have_count(0)
    assert "model not found" not in page.inner_text("body")
    assert page.locator("mjx-container").count() == 0
    assert page.evaluate("window.ran") is None
    assert not [url for url in requested if "h.test" in url]


def test_controls_work_after_a_restart_and_follow_the_theme(lab):
    lab.new("shop/again.ipynb", "%oxy sql 'select * from range(30)'")
    saved = []
    for _ in range(2):
        cell = lab.run(0)
        button(cell, "Next ›").click()
        expect(cell).to_contain_text("Rows 11–20 of 30")
        saved.append(lab.save("shop/again.ipynb").cells)
        lab.restart()
    assert saved[0] == saved[1]
    lab.command("apputils:change-theme", theme="JupyterLab Dark")
    expect(cell.locator("td").first).to_have_css("color", "rgb(255, 255, 255)")
