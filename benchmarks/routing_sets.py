"""What the routing benchmarks share: a routing set as a project, and the peer's process."""

import json
import subprocess
from pathlib import Path

import yaml

PEER = Path(__file__).with_name("routing_peer.py")


def load(folder, name):
    return json.loads((Path(folder) / f"{name}.json").read_text())


def write_route(root, route, kind="agent"):
    if kind == "agent":
        file = {
            "description": route.get("description", ""),
            "retrieval": {"include": route["examples"]},
            "system_instructions": "Answer the question.",
        }
        (root / "routes" / f"{route['name']}.agent.yml").write_text(yaml.safe_dump(file))
    else:
        header = yaml.safe_dump({"oxy": {"embed": route["examples"]}})
        sql = route.get("sql", "select 1")
        (root / "routes" / f"{route['name']}.sql").write_text(f"/*\n{header}*/\n{sql}\n")


def write_project(root, routes, kind="agent", **settings):
    """One file for each route. Unless `settings` are given, only `semantic` decides."""
    (root / "routes").mkdir(parents=True)
    (root / "config.yml").write_text("defaults: {agent: main.agent.yml}\n")
    router = {
        "type": "routing",
        "routes": ["routes/*"],
        **(settings or {"strategies": ["semantic"]}),
    }
    (root / "main.agent.yml").write_text(yaml.safe_dump(router))
    for route in routes:
        write_route(root, route, kind)
    return root


def name_of(path):
    return path and Path(path).name.partition(".")[0]


def run_json(command, job):
    """Give a job to a new process as JSON, and read the last line that it prints."""
    done = subprocess.run(command, input=json.dumps(job), capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(done.stderr)
    return json.loads(done.stdout.splitlines()[-1])
