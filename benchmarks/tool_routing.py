"""Tool routing: how often the search finds the right tool, and the prompt tokens that it saves.

    python benchmarks/tool_routing.py DATA/routing/toole.json

Each route in the file becomes a Python tool with one text argument. No chat model runs: the
question is the search query, and tokens are those of the requests in OpenAI's JSON form, counted
with the local model's tokenizer.
"""

import argparse
import json
import statistics
import tempfile
import time
from pathlib import Path

from tokenizers import Tokenizer

import oxy_nb
from oxy_nb.agent.tools.names import valid_name
from oxy_nb.agent.tools.tool import ToolContext
from oxy_nb.agent.tools.toolbox import Toolbox
from oxy_nb.config.models import LOCAL_MODEL
from oxy_nb.llm.download import fetch
from oxy_nb.llm.messages import ToolCall

TOP_K = 5


def write_project(root, routes):
    tools = [
        {"name": r["name"], "type": "python", "function": "t:run", "description": r["description"]}
        for r in routes
    ]
    agent = {"system_instructions": "Help the user.", "tools": tools}
    (root / "config.yml").write_text("{}")
    (root / "t.py").write_text("def run(request: str):\n    return 'Done.'\n")
    (root / "all.agent.yml").write_text(json.dumps(agent))
    (root / "routed.agent.yml").write_text(json.dumps(agent | {"tool_routing": {"top_k": TOP_K}}))


class Agent:
    def __init__(self, project, path, tokenizer):
        self.run, self.tokenizer = project.new_run(), tokenizer
        context = ToolContext(project.files.agent(path), "", project.resources, self.run)
        self.toolbox = Toolbox(context)
        offered = [{"type": "function", "function": vars(t.spec)} for t in self.toolbox.offered]
        self.fixed = self.count([offered, {"role": "system", "content": project.prompt(path)}])

    def count(self, value):
        return len(self.tokenizer.encode(json.dumps(value, separators=(",", ":"))).ids)

    def call(self, name, arguments):
        [(result, _)] = self.toolbox.call_all([ToolCall("call_1", name, arguments)], self.run)
        assert not result.failed, result.text
        return result

    def prompts(self, question, results):
        """The tokens of each request: the first, and one more after each tool call."""
        sizes = [self.fixed + self.count({"role": "user", "content": question})]
        for result in results:
            function = {"name": result.call.name, "arguments": json.dumps(result.call.arguments)}
            exchange = [
                {"role": "assistant", "tool_calls": [{"id": "call_1", "function": function}]},
                {"role": "tool", "tool_call_id": "call_1", "content": result.text},
            ]
            sizes.append(sizes[-1] + self.count(exchange))
        return sizes


def measure(project, questions):
    folder = fetch(LOCAL_MODEL, ["tokenizer.json"], project.new_run())
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    plain, routed = (Agent(project, f"{name}.agent.yml", tokenizer) for name in ("all", "routed"))
    ranks, plain_sizes, routed_sizes = [], [], []
    for question in questions:
        text, right = question["text"], valid_name(question["route"])
        search = routed.call("search_tools", {"query": text})
        found = [line.partition("(")[0] for line in search.text.splitlines()[:TOP_K]]
        ranks.append(found.index(right) if right in found else TOP_K)
        call = routed.call("call_tool", {"name": found[0], "arguments": {"request": text}})
        routed_sizes.append(routed.prompts(text, [search, call]))
        plain_sizes.append(plain.prompts(text, [plain.call(found[0], {"request": text})]))

    print(f"{len(plain.toolbox.tools)} tools, {len(questions)} questions")
    for k in 1, 3, TOP_K:
        print(f"right tool in the top {k}: {sum(rank < k for rank in ranks) / len(ranks):.1%}")
    for label, size in ("first request", min), ("largest request", max), ("whole question", sum):
        before, after = (statistics.mean(map(size, s)) for s in (plain_sizes, routed_sizes))
        print(f"prompt tokens, {label}: {before:,.0f} -> {after:,.0f} ({before / after:.1f}x)")
    for name in "search_tools", "call_tool":
        steps = [s for s in routed.run.steps if (s.name == "search_tools") == (name != "call_tool")]
        print(f"{name}: median {statistics.median(s.seconds for s in steps) * 1000:.2f} ms")
    start = time.perf_counter()
    Toolbox(ToolContext(project.files.agent("routed.agent.yml"), "", project.resources, routed.run))
    print(f"setting up the tools for a question: {(time.perf_counter() - start) * 1000:.1f} ms")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "data", type=Path, help="a routing benchmark whose routes have descriptions"
    )
    data = json.loads(parser.parse_args().data.read_text(encoding="utf-8"))
    with tempfile.TemporaryDirectory() as folder:
        write_project(Path(folder), data["routes"])
        with oxy_nb.Project(folder) as project:
            measure(project, [question for question in data["questions"] if question["route"]])


if __name__ == "__main__":
    main()
