import pytest
import yaml

from oxy_nb import Project

AGENTS = {
    "billing": "Answers questions about invoices, payments and refunds.",
    "weather": "Gives the weather forecast: rain, sun, wind and temperature.",
    "general": "",
}
QUERIES = {
    "queries/revenue_by_month.sql": """
        /*
        oxy:
          embed: [revenue by month, monthly revenue]
        */
        select month, sum(amount) as revenue from orders group by month order by month
        """,
    "queries/top_products.sql": """
        /*
        oxy:
          embed: ["top {{ n }} products in {{ country }}"]
          variables:
            n: {type: integer, default: 10}
            country: {type: string, values_from: orders.country}
        */
        select product from orders where country = {{ country }} order by amount desc limit {{ n }}
        """,
}


@pytest.fixture
def routed(write, model):
    """`routed(**keys)` opens a shop whose router has those keys; `None` leaves a key out."""
    projects = []

    def routed(files=None, **keys):
        router = {
            "type": "routing",
            "model": "scripted",
            "routes": ["queries/*.sql", "billing.agent.yml", "weather.agent.yml"],
            "strategies": ["paths", "keywords", "semantic"],
            "route_fallback": "general.agent.yml",
            "synthesize_results": False,
        } | keys
        agents = {
            f"{name}.agent.yml": yaml.safe_dump(
                {
                    "description": description,
                    "system_instructions": f"You are the {name} agent.",
                    "tools": [{"name": "execute_sql", "type": "execute_sql", "database": "shop"}],
                }
            )
            for name, description in AGENTS.items()
        }
        shop = {
            "config.yml": f"""
                defaults: {{agent: main.agent.yml}}
                models: [{model.config}]
                databases: [{{name: shop, type: duckdb, dataset: data}}]
                """,
            "data/orders.csv": """
                month,country,product,amount
                1,Spain,tea,10
                1,France,mug,20
                2,Spain,pot,40
                """,
            "main.agent.yml": yaml.safe_dump({k: v for k, v in router.items() if v is not None}),
        }
        projects.append(Project(write(shop | agents | QUERIES | (files or {}))))
        return projects[-1]

    yield routed
    for project in projects:
        project.close()
