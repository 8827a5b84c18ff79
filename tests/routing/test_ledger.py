import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from oxy_nb import OxyError
from oxy_nb.routing import ledger

REVENUE = "queries/revenue_by_month.sql"
ASKER = """
import sys, oxy_nb
project = oxy_nb.Project(sys.argv[1])
for n in range(int(sys.argv[2])):
    decision = project.route("revenue by month")
    assert decision.verified and not decision.warnings, decision
    print(n, flush=True)
"""


def asker(root, count):
    command = [sys.executable, "-c", ASKER, root, str(count)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, text=True)


def test_every_decision_is_recorded_with_its_outcome(routed):
    project = routed(route_fallback=None)
    assert project.ledger().empty
    decision = project.route("top 2 products in Spain", session="s")
    project.ask("revenue by month")
    for question in "who wrote Hamlet", "was my invoice paid":
        with pytest.raises(OxyError):
            project.ask(question)
    frame = project.ledger()
    assert frame["outcome"].tolist() == ["routed", "answered", "abstained", "failed"]
    row = frame.iloc[0]
    assert (row.route, row.session, row.model) == (decision.route, "s", "scripted")
    assert (row.timestamp, row.confidence) == (decision.timestamp, decision.confidence)
    assert row.variables == {"n": 2, "country": "Spain"}
    assert row.candidates[0]["route"] == decision.route
    assert frame["route"][2] is None


def test_teaching_or_choosing_corrects_the_last_decision(routed):
    project = routed()
    project.route("takings")
    project.route("the till")
    project.teach("Takings?", REVENUE)
    project.ask("the till", route=REVENUE)
    assert project.ledger()["correction"].tolist() == [REVENUE, REVENUE, None]


def test_frequent_questions_without_a_verified_query_come_first(routed):
    project = routed()
    for question in "cats", "dogs", "Dogs?", "revenue by month", "takings":
        project.route(question)
    project.teach("takings", REVENUE)
    project.route("takings")
    frame = project.routers.ledger.frequent_unverified(5)
    assert frame[["question", "count"]].values.tolist() == [["Dogs?", 2], ["cats", 1]]


def test_a_key_reaches_neither_the_ledger_nor_the_examples(routed, root):
    project = routed()
    project.files.secrets.hide("sk-very-secret")
    project.route("revenue by month sk-very-secret")
    project.teach("use sk-very-secret", REVENUE)
    assert not [p for p in root.rglob("*") if p.is_file() and b"very-secret" in p.read_bytes()]


def test_two_processes_index_and_record_at_once_and_a_kill_loses_nothing(routed, root):
    project = routed()
    with asker(root, 30) as finishing, asker(root, 10**6) as killed:
        for _ in range(30):
            killed.stdout.readline()
        killed.kill()
        reported = 30 + len(killed.stdout.readlines())
        assert finishing.wait() == 0
    assert len(project.ledger()) - 30 in (reported, reported + 1)


def test_a_damaged_ledger_is_kept_and_reported(routed, root):
    project = routed({".oxy_nb/ledger.sqlite": b"not a database" * 100})
    decision = project.route("revenue by month")
    assert decision.route == REVENUE
    (kept,) = root.glob(".oxy_nb/ledger.damaged-*.sqlite")
    assert kept.name in decision.warnings[0]
    assert kept.read_bytes() == b"not a database" * 100
    assert len(project.ledger()) == 1


def test_reading_a_damaged_ledger_says_so(routed):
    with pytest.raises(OxyError, match="kept as"):
        routed({".oxy_nb/ledger.sqlite": b"not a database" * 100}).ledger()


def test_an_older_ledger_is_migrated_and_a_newer_one_is_left_alone(routed, root, monkeypatch):
    project = routed()
    project.route("revenue by month")
    project.close()
    with monkeypatch.context() as later:
        later.setattr(ledger, "MIGRATIONS", [*ledger.MIGRATIONS, ["alter table decisions add x"]])
        assert len(project.ledger()) == 1
        project.close()
    assert "Upgrade" in project.route("revenue by month").warnings[0]
    with closing(sqlite3.connect(root / ".oxy_nb/ledger.sqlite")) as db:
        assert db.execute("select count(*), max(x) from decisions").fetchone() == (1, None)


def test_deleting_the_state_folder_under_an_open_project_is_harmless(routed, root):
    project = routed()
    project.route("revenue by month")
    shutil.rmtree(root / ".oxy_nb")
    assert project.route("monthly revenue").warnings == []
    assert project.ledger()["question"].tolist() == ["monthly revenue"]
