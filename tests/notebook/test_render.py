from decimal import Decimal

import pandas as pd
import pytest

from oxy_nb.events import Notice, Progress, TaskChanged
from oxy_nb.notebook.render.card import Card
from oxy_nb.notebook.render.table import Page
from oxy_nb.results import Answer, Attempt, Candidate, Decision, Part, Step, Usage
from tests.notebook.front_end import Cell, soup

HOSTILE = '"><script>x()</script><img src=http://h.test/a onerror=x()>\x1b[2J ![a](http://h.test/b)'
MODEL, QUERY = Step("model", "agent", "the prompt"), Step("sql", "db", "select 1")


def shown(result):
    return Cell([Card.of(result, 10).bundle()])


def rows(page):
    return Cell([{"text/html": page.html()}]).rows


def test_text_from_anywhere_stays_text():
    text = HOSTILE
    decision = Decision(
        text,
        text,
        0.5,
        [Candidate(text, 0.5, text, [text])],
        variables={text: text},
        parts=[Part(text, text)],
        reason=text,
        question=text,
        attempts=[Attempt(text, 0.1, text)],
        warnings=[text],
    )
    answer = Answer(
        f"{text} [click](javascript:x())",
        pd.DataFrame({text: [text]}),
        text,
        outputs={text: text},
        warnings=[text],
        decision=decision,
        steps=[Step("sql", text, text, text, text, text)],
        variables={text: text},
    )
    for cell in shown(answer), shown(decision):
        assert not cell.page.select("script, img, [onerror], [onclick], [src], [href]")
        assert "<script>x()</script>" in cell.text
        assert "\x1b" not in cell.plain + cell.text


def test_prose_is_markdown():
    page = shown(Answer("**North** leads:\n\n- one\n- [two](https://h.test/)")).page
    assert page.strong.get_text() == "North"
    assert [item.get_text() for item in page("li")] == ["one", "two"]
    assert page.a["href"] == "https://h.test/"


def test_no_piece_of_text_holds_two_dollar_signs_for_maths_to_pair():
    cell = shown(Answer("From $5 to $10.", pd.DataFrame({"price": ["$1 or $2"]})))
    assert "From $5 to $10." in cell.text
    assert cell.rows == [["$1 or $2"]]
    assert max(text.count("$") for text in cell.page.strings) == 1


@pytest.mark.parametrize(
    ("answer", "badges"),
    [
        (Answer(sql="x", verified=True, steps=[QUERY]), ["✓ Verified"]),
        (Answer(sql="x", steps=[MODEL, QUERY]), ["Written by a model"]),
        (Answer(sql="x", steps=[MODEL], replayed=True), ["Written by a model", "Replayed"]),
        (Answer(steps=[MODEL], decision=Decision("q.sql", "intent", 1)), ["Chosen by a model"]),
        (
            Answer(steps=[MODEL], decision=Decision("a.agent.yml", "intent", 1)),
            ["Written by a model"],
        ),
        (Answer(sql="x", steps=[QUERY]), ["Your SQL"]),
    ],
)
def test_the_badge_says_where_the_answer_came_from(answer, badges):
    assert shown(answer).badges == badges


def test_steps_give_time_tokens_cost_and_changes_but_no_prompt():
    repaired = Step("sql", "db", "select b", diff="-select a\n+select b")
    usage = Usage(2, 1500, 0.0042)
    cell = shown(Answer(steps=[MODEL, repaired], usage=usage, seconds=2.5))
    assert "2.5 s · 2 model calls · 1,500 tokens · $0.0042" in cell.text
    assert cell.page.select_one("details[open] ins").get_text() == "+select b"
    assert "the prompt" not in str(cell.outputs)
    assert "cost unknown" in shown(Answer(steps=[MODEL], usage=Usage(1, 1, None))).text


def test_a_download_shows_its_notice_and_a_bar_and_tasks_show_their_state():
    card = Card(10)
    card.apply(Notice("The model is 3.4 GB."))
    card.apply(Progress("Downloading", 10**8, 10**9))
    card.apply(TaskChanged("load", "cached", "2 hours old"))
    cell = Cell([card.bundle()])
    assert "100 of 1,000 MB" in cell.text
    assert "load cached · 2 hours old" in cell.text
    card.finish(Answer("Done."))
    assert "The model is 3.4 GB." in card.bundle()["text/plain"]


def test_values_are_shown_without_losing_or_inventing_digits():
    df = pd.DataFrame(
        {
            "whole": pd.array([2**62 + 1, None], dtype="Int64"),
            "exact": [Decimal("12345678901234567.10"), Decimal("0E-8")],
            "money": [0.1 + 0.2, 12.25],
            "tiny": [1.5e-7, float("inf")],
            "day": pd.to_datetime(["2024-01-02", None]),
            "moment": pd.to_datetime(["2024-01-02 00:00", "2024-01-02 09:30"]),
            "list": [[1, 2], None],
        }
    )
    assert [" | ".join(row) for row in rows(Page(df, 10))] == [
        "4611686018427387905 | 12345678901234567.10 | 0.30 | 1.5e-07 | 2024-01-02 | "
        "2024-01-02 00:00:00 | [1, 2]",
        "— | 0.00000000 | 12.25 | inf | — | 2024-01-02 09:30:00 | —",
    ]


def test_sorting_covers_the_whole_table_and_leaves_it_as_it_was():
    df = pd.DataFrame([[1, {"a": 2}], [None, {"a": 3}], [3, {"a": 1}]], columns=["n", "n"])
    page = Page(df, 2).sorted_by(0, descending=True)
    assert [row[0] for row in rows(page) + rows(page.turned(1))] == ["3", "1", "—"]
    assert page.turned(2) is page.turned(-1) is page
    assert rows(page.sorted_by(1, descending=True))[0] == ["—", "{'a': 3}"]
    assert df.iloc[0, 0] == 1


def test_a_wide_table_or_a_long_cell_is_cut_and_says_so():
    page = Page(pd.DataFrame([["x" * 10_000] * 500]), 10)
    assert "the first 60 of 500 columns" in soup(page.html()).get_text()
    assert rows(page)[0][0].endswith("… (9,600 more)")


def test_an_empty_table_keeps_its_columns():
    assert shown(Answer(df=pd.DataFrame({"region": []}))).plain == "region\n(0 rows)"
