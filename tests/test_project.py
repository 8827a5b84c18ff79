import _thread
import os
import threading

import pytest

from oxy_nb import OxyError, Project
from oxy_nb.cancellation import Cancellation
from oxy_nb.errors import Cancelled

AGENT = "model: scripted\nprompt: Help.\n"
ENDLESS = "select max(hash(range)) from range(1000000000000)"


@pytest.fixture
def project(write, model):
    return Project(write({"config.yml": f"models: [{model.config}]", "a.agent.yml": AGENT}))


def questions_sent(model):
    return [m["content"] for m in model.requests[-1]["messages"] if m["role"] == "user"]


def test_the_default_agent_is_the_named_one_else_the_only_router_else_the_only_agent(
    project, write
):
    assert project.find_agent() == "a.agent.yml"
    write({"b.agent.yml": AGENT + "name: bee"})
    with pytest.raises(OxyError, match=r"defaults\.agent"):
        project.find_agent()
    write({"sub/r.agent.yml": "routes: [a.agent.yml]"})
    assert project.find_agent() == "sub/r.agent.yml"
    project.files.settings["agent"] = "bee"
    assert project.find_agent() == "b.agent.yml"


def test_a_broken_router_does_not_hand_its_questions_to_an_agent(project, write):
    write({"r.agent.yml": "routes: [a.agent.yml\n"})
    with pytest.raises(OxyError, match=r"r\.agent\.yml:\d"):
        project.ask("Hello")


def test_a_turn_that_is_asked_again_replaces_itself_and_sees_no_later_one(project, model):
    def ask(question, turn, **options):
        model.says("Yes.")
        project.ask(question, session="s", turn=turn, **options)
        return questions_sent(model)

    ask("one", "a"), ask("two", "b"), ask("three", "c")
    assert ask("TWO", "b") == ["one", "TWO"]
    assert ask("four", "d") == ["one", "TWO", "three", "four"]
    assert ask("five", "e", new=True) == ["five"]
    assert ask("six", "f") == ["five", "six"]
    assert ask("FOUR", "d") == ["one", "TWO", "three", "FOUR"]


def test_without_a_session_a_question_stands_alone(project, model):
    model.says("Yes.").says("No.")
    project.ask("one"), project.ask("two")
    assert questions_sent(model) == ["two"]


@pytest.mark.parametrize(("question", "cause"), [(" \n", "empty"), ("x" * 10_001, "10,000")])
def test_an_unusable_question_is_refused(project, question, cause):
    with pytest.raises(OxyError, match=cause):
        project.ask(question)


def test_an_interrupt_stops_a_query_and_the_next_one_works(project):
    project.sql("select 1")
    threading.Timer(0.3, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt):
        project.sql(ENDLESS)
    assert project.sql("select 2").df.iloc[0, 0] == 2


def test_another_thread_can_stop_a_run(project, model):
    cancellation, release = Cancellation(), threading.Event()
    model.then(lambda handler: (cancellation.cancel(), release.wait(30)))
    with pytest.raises(Cancelled):
        project.ask("Hello", cancellation=cancellation)
    release.set()


def test_state_is_ignored_by_git(project, root):
    assert project.files.state_dir == root / ".oxy_nb"
    assert (root / ".oxy_nb/.gitignore").read_text() == "*\n"


def test_a_read_only_project_answers_and_replays(project, root, model, monkeypatch):
    # Permission bits do not bind the root user, under whom CI may run.
    monkeypatch.setattr(os, "access", lambda path, mode: not str(path).startswith(str(root)))
    before = sorted(root.rglob("*"))
    model.says("Hi.")
    project.ask("Hello")
    assert Project(root).ask("Hello").replayed
    assert sorted(root.rglob("*")) == before
