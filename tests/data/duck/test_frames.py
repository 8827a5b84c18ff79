import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from oxy_nb import Project
from oxy_nb.errors import ProjectError, QueryError

SALES = pd.DataFrame({"region": ["n", "s", "n"], "kind": ["a", "a", "b"], "amount": [1, 2, 30]})


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    return Project(tmp_path_factory.mktemp("no-project"))


@pytest.mark.parametrize(
    "frame",
    [
        SALES,
        SALES.amount,
        pl.from_pandas(SALES).with_columns(pl.col("kind").cast(pl.Categorical)),
        pl.from_pandas(SALES).lazy(),
        pa.table(SALES),
        pa.table(SALES).to_batches()[0],
    ],
)
def test_any_frame_is_a_table_without_a_project(project, frame):
    sql = "select sum(a.amount) as s from f a join f b using (amount)"
    assert project.sql(sql, data={"f": frame}).df.s[0] == 33
    assert list(project.root.iterdir()) == []


@pytest.mark.parametrize(
    ("frame", "columns", "first"),
    [
        (SALES.groupby("region").amount.sum(), ["region", "amount"], ["n", 31]),
        (SALES.groupby(["region", "kind"]).sum(), ["region", "kind", "amount"], ["n", "a", 1]),
        (SALES[SALES.amount > 1], ["region", "kind", "amount"], ["s", "a", 2]),
        (SALES.set_index("kind", drop=False), ["region", "kind", "amount"], ["n", "a", 1]),
        (SALES.describe(), ["index", "amount"], ["count", 3]),
        (
            SALES.groupby("region").agg({"amount": ["sum", "max"]}),
            ["region", "amount_sum", "amount_max"],
            ["n", 31, 30],
        ),
        (pd.cut(SALES.amount, [0, 5, 50]), ["amount"], ["(0, 5]"]),
        (pd.Series(pd.period_range("2024-02", periods=1, freq="M")), ["value"], ["2024-02-01"]),
        (pd.DataFrame([[1, 2, 3]], columns=["a", "A", 2024]), ["a", "A_1", "2024"], [1, 2, 3]),
        (pd.DataFrame({"mixed": [1, "x", None]}), ["mixed"], ["1"]),
        (pd.DataFrame({"n": [float("nan"), 1.0]}), ["n"], [None]),
    ],
)
def test_a_frame_is_normalised_on_entry(project, rows, frame, columns, first):
    answer = project.sql("from f", data={"f": frame})
    assert (list(answer.df.columns), rows(answer)[0]) == (columns, first)


def test_a_frame_is_in_the_schema_of_its_own_run_only(shop):
    databases = shop.resources.databases
    schema = databases.schema(None, shop.new_run(data={"sales": SALES}))
    assert [table.name for table in schema.tables] == ["orders", "sales"]
    assert len(shop.sql("from orders, sales", data={"sales": SALES}).df) == 9
    assert [table.name for table in databases.schema(None, shop.new_run()).tables] == ["orders"]
    for name in "sales", "SALES", "table", "frames":
        with pytest.raises(QueryError, match="does not exist"):
            shop.sql(f'from "{name}"')


def test_a_frame_changed_between_runs_is_seen(shop):
    data = {"f": SALES.copy()}
    for amount in 5, 6:
        data["f"].loc[0, "amount"] = amount
        found = shop.resources.databases.probe(
            "select amount from f", None, shop.new_run(data=data)
        )
        assert found[0] == (amount,)


@pytest.mark.parametrize("name", ["orders", "Orders", "orders_csv"])
def test_a_name_clash_is_an_error(shop, name):
    with pytest.raises(ProjectError, match=f"`{name}` has the name of a table"):
        shop.sql("select 1", data={name: SALES})


def test_what_is_no_frame_is_refused(project):
    with pytest.raises(ProjectError, match="`f` is a list"):
        project.sql("from f", data={"f": [1]})


def test_days_are_counted_in_the_stated_time_zone(folder, rows):
    data = {"f": pd.DataFrame({"ts": [pd.Timestamp("2024-02-01 00:30", tz="Europe/Berlin")]})}
    files = {"c.csv": "ts\n2024-02-01T00:30:00+01:00\n", "j.json": '{"ts": "2024-01-31T23:30:00Z"}'}
    sql = "select month(f.ts), month(c.ts), month(j.ts) from f, c, j"
    berlin = folder(files, time_zone="Europe/Berlin").sql(sql, data=data)
    assert (rows(berlin), berlin.warnings) == ([[2, 2, 2]], [])
    unset = folder(files).sql(sql, data=data)
    assert rows(unset) == [[1, 1, 1]]
    assert "counted in UTC" in unset.warnings[0]


def test_a_series_keeps_its_integer_labels(shop, rows):
    counts = pd.Series([2023, 2024, 2024]).value_counts()
    assert rows(shop.sql("from f", data={"f": counts})) == [[2024, 2], [2023, 1]]


def test_a_time_among_dates_is_kept(shop):
    moment = pd.Timestamp("2024-01-01 05:00").to_pydatetime()
    frame = pd.DataFrame({"v": [moment.date(), moment]})
    assert shop.sql("select max(v) as v from f", data={"f": frame}).df.v[0] == moment


def test_a_frame_that_was_not_given_is_no_table(shop):
    private = pd.DataFrame({"n": [1]})
    assert len(shop.sql("from given", data={"given": private}).df) == 1
    with pytest.raises(QueryError, match="private"):
        shop.sql("from private")
    query = "select current_setting('python_enable_replacements') as is_on"
    assert not shop.sql(query).df.is_on[0]
