import json
import textwrap

import pytest

import oxy_nb

TABLES = {
    "customers": """
        customer_id,name,country
        1,Ana Ruiz,Spain
        2,Bo Lind,Sweden
        3,Cy Okafor,Spain
        4,Di Chen,Côte d'Ivoire
    """,
    "orders": """
        order_id,customer_id,status,total,ordered_on
        10,1,paid,100.5,2024-01-15
        11,1,paid,200,2024-02-15
        12,2,refunded,50,2024-02-20
        13,3,paid,25,2024-03-01
    """,
    "order_items": """
        order_id,product_id,quantity
        10,7,1
        10,8,2
        11,7,3
        12,8,1
        13,9,5
    """,
    "products": """
        id,product_name,price
        7,Moka Pot,30
        8,Green Tea,4
        9,Filter Paper,2
    """,
}
SQL_TOOL = "tools: [{name: execute_sql, type: execute_sql, database: store}]"


@pytest.fixture
def store(write, model):
    """`store(agent=YAML, defaults=YAML, files={...})` opens a small project with one agent."""
    projects = []

    def open_store(agent=SQL_TOOL, defaults="", files=(), instructions="Answer with SQL."):
        config = (
            f"defaults: {{{defaults}}}\nmodels: [{model.config}]\n"
            "databases: [{name: store, type: duckdb, dataset: data/}]\n"
        )
        head = f"model: scripted\nsystem_instructions: {json.dumps(instructions)}\n"
        root = write(
            {f"data/{name}.csv": rows for name, rows in TABLES.items()}
            | {"config.yml": config, "analyst.agent.yml": head + textwrap.dedent(agent)}
            | dict(files)
        )
        projects.append(oxy_nb.Project(root))
        return projects[-1]

    yield open_store
    for project in projects:
        project.close()


@pytest.fixture
def told(model):
    """`told()` is the last message that the model was sent."""
    return lambda: model.requests[-1]["messages"][-1]["content"]
