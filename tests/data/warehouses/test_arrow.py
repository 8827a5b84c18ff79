from datetime import date
from decimal import Decimal

import pytest
from dateutil.relativedelta import relativedelta

from oxy_nb.data.warehouses.arrow import BATCH_BYTES, batches_of, combine

LONG = Decimal("1" * 45 + ".5")


def column(values):
    batches = list(batches_of(([value] for value in values), lambda: ["v"]))
    return combine(batches, "UTC")["v"].to_pylist()


@pytest.mark.parametrize("before", [1, 64], ids=["in one batch", "in a later batch"])
@pytest.mark.parametrize(
    ("usual", "odd", "expected"),
    [
        (None, 5, (None, 5)),
        (1, 2.5, (1.0, 2.5)),
        (-1, 2**64, (-1, 2**64)),
        (1, Decimal("0.125"), (1, Decimal("0.125"))),
        (Decimal("0.001"), LONG, (Decimal("0.001"), LONG)),
        (Decimal("1e-40"), LONG, ("1E-40", str(LONG))),
        (Decimal("0.1"), 0.5, ("0.1", "0.5")),
        (Decimal("1.5"), Decimal("Infinity"), ("1.5", "Infinity")),
        (2**53 + 1, 0.5, (str(2**53 + 1), "0.5")),
        (7, "n/a", ("7", "n/a")),
        ("é", b"\xff", ("é", "b'\\xff'")),
        (date(2024, 1, 31), "0000-00-00", ("2024-01-31", "0000-00-00")),
        ([], [1], ([], [1])),
        (None, relativedelta(months=14, days=2), (None, (14, 2, 0))),
        ({"a": 1}, {2: None}, ('{"a": 1}', '{"2": null}')),
    ],
    ids=str,
)
def test_a_value_of_another_type_changes_no_value(before, usual, odd, expected):
    assert column([usual] * before + [odd]) == [expected[0]] * before + [expected[1]]


def test_wide_rows_come_in_small_batches():
    _, *later = batches_of((["x" * 2**18] for _ in range(200)), lambda: ["v"])
    assert max(batch.nbytes for batch in later) <= BATCH_BYTES
