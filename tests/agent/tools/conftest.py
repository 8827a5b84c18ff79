import json
import textwrap

import pytest

import oxy_nb


class Bench:
    """A project with one table and the agent `main`, whose model is scripted."""

    def __init__(self, write, model):
        self.write, self.model, self.project = write, model, None

    def open(self, agent, files=None, defaults="{}"):
        config = (
            f"defaults: {defaults}\nmodels: [{self.model.config}]\n"
            "databases: [{name: shop, type: duckdb, dataset: data/}]\n"
        )
        agent = "model: scripted\nsystem_instructions: Help.\n" + textwrap.dedent(agent).strip()
        orders = "country,amount\nSpain,70\nPeru,11\nSpain,5\n"
        contents = {"config.yml": config, "main.agent.yml": agent, "data/orders.csv": orders}
        self.project = oxy_nb.Project(self.write(contents | (files or {})))

    def ask(self, question="Go ahead", **options):
        return self.project.ask(question, "main", fresh=True, **options)

    def call(self, tool, /, **arguments):
        """What the model is told when it makes this one call."""
        self.model.calls(tool, **arguments).says("Done.")
        self.answer = self.ask()
        return self.told[-1]

    def calls_at_once(self, *calls):
        functions = [{"name": name, "arguments": json.dumps(given)} for name, given in calls]
        entries = [
            {"index": n, "id": f"call_{n}", "type": "function", "function": function}
            for n, function in enumerate(functions)
        ]
        return self.model.then({"tool_calls": entries})

    @property
    def told(self):
        return [m["content"] for m in self.model.requests[-1]["messages"] if m["role"] == "tool"]

    @property
    def offered(self):
        tools = self.model.requests[-1].get("tools", [])
        return {tool["function"]["name"]: tool["function"] for tool in tools}

    @property
    def sent(self):
        return json.dumps(self.model.requests, ensure_ascii=False)


@pytest.fixture
def bench(write, model):
    bench = Bench(write, model)
    yield bench
    if bench.project:
        bench.project.close()
