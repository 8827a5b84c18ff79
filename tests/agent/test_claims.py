import pandas as pd
import pytest

from oxy_nb.agent.claims import unsupported_numbers

TABLE = pd.DataFrame({"month": ["2024-03", "2024-04"], "revenue": [1234567.891, -400.0]})
SOURCES = ["top 7 months", TABLE.to_csv(index=False)]


@pytest.mark.parametrize(
    "prose",
    [
        "It was $1,234,567.89 in March 2024.",
        "It was 1.234.567,89 €, or 1 234 568.",
        "About 1.2M, or 1.23 million, or 1,200,000.",
        "A loss of 400, across 2 months of the top 7.",
        "Together 1,234,167.89, and the gap is 1,234,967.89.",
        "1. March\n15. April, in Q9 of `limit 99`",
    ],
)
def test_what_follows_from_the_result_is_supported(prose):
    assert unsupported_numbers(prose, SOURCES, [TABLE]) == []


@pytest.mark.parametrize("number", ["1,234,576", "1.3M", "401", "400.6", "37%", "2023"])
def test_anything_else_is_named(number):
    assert unsupported_numbers(f"It was {number}, not 400.", SOURCES, [TABLE]) == [number]


def test_a_fraction_supports_its_percentage_and_a_row_its_share():
    table = pd.DataFrame({"rate": [0.1234, 0.5], "n": [30, 10]})
    assert unsupported_numbers("12.3% and 75%, but not 13%", [], [table]) == ["13%"]
