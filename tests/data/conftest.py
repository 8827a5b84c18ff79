import pytest

from oxy_nb import Project

ORDERS = "id,country,amount\n1,Spain,10.5\n2,France,20\n3,Spain,30\n"


@pytest.fixture
def folder(write):
    """`folder({name: content}, ...)` opens a project whose database `shop` holds these files."""
    opened = []

    def folder(contents, database="", **settings):
        config = f"databases: [{{name: shop, type: duckdb, dataset: data/, {database}}}]"
        root = write({"config.yml": config} | {f"data/{k}": v for k, v in contents.items()})
        (root / "data").mkdir(exist_ok=True)
        opened.append(Project(root, settings=settings))
        return opened[-1]

    yield folder
    for project in opened:
        project.close()


@pytest.fixture
def shop(folder):
    return folder({"orders.csv": ORDERS})


@pytest.fixture
def rows():
    """The rows of an answer as lists, with dates as text and `None` for a missing value."""

    def rows(answer):
        df = answer.df.copy()
        for name in df.select_dtypes(["datetime", "datetimetz"]):
            df[name] = df[name].astype(str).where(df[name].notna())
        return df.astype(object).where(df.notna(), None).to_numpy().tolist()

    return rows
