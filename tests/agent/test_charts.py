from datetime import date
from decimal import Decimal

import pandas as pd
import pytest

from oxy_nb.agent.charts import KINDS, chart, to_svg
from oxy_nb.errors import ToolError


def test_the_model_names_columns_and_the_person_gets_the_data_drawn(store, model, told):
    model.calls("visualize", kind="bar")
    model.queries("select country, count(*) as n from customers group by 1")
    model.calls("visualize", kind="bar", x="contry", y="n")
    model.calls("visualize", kind="bar", x="country", y="N", title="Customers").says("Here.")
    answer = store("tools: [{type: execute_sql}, {type: visualize}]").ask("Chart it")
    assert "Run a query first" in model.requests[1]["messages"][-1]["content"]
    assert "Did you mean `country`" in model.requests[3]["messages"][-1]["content"]
    assert "Sweden" in to_svg(answer.chart)
    assert len(answer.df) == 3


@pytest.mark.parametrize(
    ("columns", "mark"),
    [
        ({"day": [date(2024, 1, 1), date(2024, 2, 1)], "v": [Decimal("1.5"), None]}, "line"),
        ({"name": ["a", None], "v": pd.array([1, None], "Int64")}, "bar"),
        ({"year": [2023, 2024], "v": [1.5, 2]}, "bar"),
        ({"x": [0.5, 0.7], "v": [1.5, 2]}, "point"),
        ({"v": [3]}, "bar"),
    ],
)
def test_a_chart_is_picked_from_the_types(columns, mark):
    spec = chart(pd.DataFrame(columns)).to_dict()
    assert (spec["mark"]["type"], spec["encoding"]["y"]["field"]) == (mark, "v")


@pytest.mark.parametrize("kind", KINDS)
def test_any_name_and_value_is_drawn_as_text(kind):
    df = pd.DataFrame({"a.b[0]": ["<script>", "b"], 'sum(t."x") it\'s': [17, 3]})
    svg = to_svg(chart(df, kind))
    assert "&lt;script&gt;" in svg
    assert "<script>" not in svg
    assert ": 17" in svg


def test_a_cut_chart_says_so():
    df = pd.DataFrame({"x": range(6000), "y": range(6000)})
    assert chart(df).to_dict()["title"]["subtitle"] == "The first 5,000 of 6,000 rows"


def test_a_table_without_numbers_cannot_be_drawn():
    with pytest.raises(ToolError, match="numbers"):
        chart(pd.DataFrame({"a": ["x"]}))
