import textwrap

import pytest

from oxy_nb import Project


@pytest.fixture
def flow(write, model):
    """`flow(yaml, other_files, **variables)` runs that workflow in a small project."""
    root = write(
        {
            "config.yml": "databases: [{name: db, type: duckdb, dataset: data}]\n"
            f"models: [{model.config}]",
            "data/sales.csv": "bike,kind,sold,day\nAero,road,5,2024-03-01\n"
            "O'Neil,road,2,2024-03-02\nDune,gravel,7,2024-03-03\n",
            "a.agent.yml": "model: scripted\nsystem_instructions: Help.\n"
            "tools: [{type: execute_sql, database: db}]",
        }
    )

    def flow(text=None, others=None, fresh=False, on_event=None, **variables):
        write({**(others or {}), **({"w.workflow.yml": textwrap.dedent(text)} if text else {})})
        return flow.project.run("w.workflow.yml", variables, fresh=fresh, on_event=on_event)

    with Project(root) as flow.project:
        yield flow
