import os
from contextlib import contextmanager

import pytest

from tests.notebook.front_end import FrontEnd

SALES = "region,month,amount\nNorth,1,10\nNorth,2,30\nSouth,1,5\nSouth,2,20\nWest,1,7\n"


def shop_files(model):
    """Two verified queries and an agent. `shop` falls back to it, and `strict` abstains."""
    router = "type: routing\nstrategies: [semantic]\nsynthesize_results: false\n"
    router += "routes: [queries/*.sql]\n"
    return {
        "config.yml": f"""
            defaults: {{agent: shop.agent.yml}}
            databases: [{{name: db, type: duckdb, dataset: data/}}]
            models: [{model.config}]
        """,
        "data/sales.csv": SALES,
        "shop.agent.yml": router + "route_fallback: analyst.agent.yml\n",
        "strict.agent.yml": router,
        "analyst.agent.yml": """
            model: scripted
            system_instructions: Private instructions for the analyst.
            tools: [{name: execute_sql, type: execute_sql, database: db}]
        """,
        "queries/by_region.sql": """
            /*
            oxy:
              embed: [sales by region]
            */
            select region, sum(amount) as total from sales group by region order by region
        """,
        "queries/top_months.sql": """
            /*
            oxy:
              embed: ["best {{ n }} months"]
              variables: {n: {type: integer, default: 2}}
            */
            select month, sum(amount) as total from sales group by 1 order by 2 desc limit {{ n }}
        """,
    }


@contextmanager
def private_environment(tmp_path_factory):
    """For processes that outlive one test, and so miss the fixture that isolates each."""
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.endswith("_API_KEY")]:
            patch.delenv(name)
        patch.setenv("OXY_NB_CACHE", str(tmp_path_factory.getbasetemp() / "user-cache"))
        patch.setenv("IPYTHONDIR", str(tmp_path_factory.getbasetemp() / "ipython"))
        yield


@pytest.fixture(autouse=True)
def private_profile(monkeypatch, tmp_path_factory):
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path_factory.getbasetemp() / "ipython"))


@pytest.fixture
def shop(write, model):
    return write(shop_files(model))


@pytest.fixture(scope="session")
def shared_kernel(tmp_path_factory):
    with private_environment(tmp_path_factory):
        front_end = FrontEnd(tmp_path_factory.mktemp("kernel"))
    front_end.run("%load_ext oxy_nb")
    yield front_end
    front_end.close()


@pytest.fixture
def kernel(shared_kernel, shop):
    """A warm kernel, with no variable or setting, in a new copy of the shop."""
    shared_kernel.run(
        f"""%reset -f
import os
os.chdir({str(shop)!r})
magics = get_ipython().magics_manager.registry["OxyMagics"]
for name in magics.trait_names(config=True):
    setattr(magics, name, magics.trait_defaults(name))"""
    )
    return shared_kernel
