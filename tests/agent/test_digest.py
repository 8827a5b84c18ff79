from decimal import Decimal

import pandas as pd
import pytest

from oxy_nb.agent.digest import digest_of

ROWS = pd.DataFrame({"a": ["x", "y", None], "n": [1.0, 1.0, 0.3], "d": [Decimal(1), None, [2]]})


@pytest.mark.parametrize(
    ("sql", "same"),
    [
        ("select a, n, d from t", True),
        ("select a, n, d from (select * from t order by z)", True),
        ("select a, n, d from t order by n desc", True),
        ("select a, n, d from t order by hidden", False),
    ],
)
def test_row_order_counts_only_where_it_was_asked_for(sql, same):
    assert (digest_of([ROWS], sql) == digest_of([ROWS.iloc[[1, 0, 2]]], sql)) is same


def test_noise_in_a_sum_of_floats_is_no_change():
    assert digest_of([ROWS], None) == digest_of([ROWS.assign(n=[1.0, 1.0, 0.1 + 0.2])], None)


@pytest.mark.parametrize(
    "changed",
    [
        ROWS.assign(n=[1.0, 1.0, 0.3001]),
        ROWS.assign(a=["y", "x", None]),
        ROWS.assign(a=["x", "y", "None"]),
        ROWS.iloc[[0, 1, 2, 2]],
    ],
)
def test_any_other_change_counts(changed):
    assert digest_of([ROWS], None) != digest_of([changed], None)
