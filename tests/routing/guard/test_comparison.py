from pathlib import Path

import pytest

from oxy_nb.config.defaults import Defaults
from oxy_nb.routing.guard.near_miss import check


def labelled(label):
    for block in (Path(__file__).parent / "questions.txt").read_text("utf-8").split("\n\n")[1:]:
        example, *lines = block.splitlines()
        sql = next((line[4:] for line in lines if line.startswith("sql ")), None)
        for line in lines:
            if line.startswith(label):
                yield pytest.param(line[2:], example, sql, id=f"{example} ~ {line[2:]}")


def fit(question, example, sql=None, **options):
    return check(question, [example], {}, list, Defaults(), sql=sql, **options)


@pytest.mark.parametrize(("question", "example", "sql"), list(labelled("+")))
def test_a_rewording_passes(question, example, sql):
    found = fit(question, example, sql)
    assert found.passed, found.reason


@pytest.mark.parametrize(("question", "example", "sql"), list(labelled("-")))
def test_a_near_miss_is_stopped_and_names_words(question, example, sql):
    found = fit(question, example, sql)
    assert not found.passed
    assert found.unmatched
    if sql is None:
        assert not fit(example, question).passed


def test_the_reason_tells_extra_words_from_lacking_ones():
    found = fit("weekly revenue in Spain", "revenue by month")
    assert found.unmatched == ["weekly", "Spain", "month"]
    assert found.reason == (
        'The route does not account for "weekly", "Spain". The question does not say "month".'
    )


def test_the_nearest_example_is_reported():
    examples = ["number of tickets", "revenue by month", "top customers"]
    found = check("revenue by month in Spain", examples, {}, list, Defaults())
    assert (found.example, found.unmatched) == ("revenue by month", ["Spain"])


def test_examples_do_not_pool_their_words():
    examples = ["revenue by month", "revenue in Spain"]
    assert not check("revenue by month in Spain", examples, {}, list, Defaults()).passed


def test_a_route_without_examples_never_passes():
    assert not check("revenue", [], {}, list, Defaults()).passed


def test_an_exclusion_stops_a_question_that_would_pass():
    found = fit("total revenue by month", "monthly revenue", exclusions=["total monthly revenue"])
    assert not found.passed
    assert "total monthly revenue" in found.reason


def test_an_exclusion_about_something_else_changes_nothing():
    assert fit("revenue by month", "monthly revenue", exclusions=["monthly costs"]).passed


@pytest.mark.parametrize("question", ["?", "please", "show me", "the", "{{", "'", "or", "by"])
def test_a_question_that_says_nothing_does_not_pass(question):
    assert not fit(question, "revenue").passed
    assert not fit(question, "what is it?").passed
