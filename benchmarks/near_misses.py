"""How often a near miss, or a rewording, runs a verified query unconfirmed.

    python benchmarks/near_misses.py DATA_FOLDER [--set spider] [--show]

DATA_FOLDER/SET.json holds routes, each a SQL query with examples, and questions. A question whose
route is null is about the same database but needs another query. All routes share one router.
The guard's rules were tuned on every other database in name order; the rest are "held out".
"""

import argparse
import json
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

from oxy_nb import Project


def write_project(root, routes):
    (root / "queries").mkdir()
    (root / "config.yml").write_text("databases: []\n")
    (root / "router.agent.yml").write_text(
        "type: routing\nroutes: [queries/*.sql]\nstrategies: [semantic]\n"
    )
    for route in routes:
        header = f"/*\noxy:\n  embed: {json.dumps(route['examples'])}\n*/\n"
        (root / f"queries/{route['name']}.sql").write_text(header + route["sql"], "utf-8")


def outcome(project, question):
    decision = project.route(question["text"])
    kind = "rewording" if question["route"] else "near miss"
    if not decision.verified:
        return kind, "stopped"
    return kind, "own" if Path(decision.route).stem == question["route"] else "wrong"


def database_of(question, routes):
    """A near miss names no database, so it takes the one whose queries share most of its words."""
    if question["route"]:
        return next(route["database"] for route in routes if route["name"] == question["route"])
    words = set(question["sql"].lower().split())
    return max(routes, key=lambda route: len(words & set(route["sql"].lower().split())))["database"]


def share(counts, kind, result):
    total = sum(count for (each, _), count in counts.items() if each == kind)
    return f"{counts[kind, result]}/{total} ({counts[kind, result] / max(total, 1):.1%})"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--set", default="spider")
    parser.add_argument("--show", action="store_true", help="print each wrong run")
    options = parser.parse_args()
    data = json.loads((options.data / f"{options.set}.json").read_text("utf-8"))
    tuned = sorted({route["database"] for route in data["routes"]})[::2]

    counts = defaultdict(Counter)
    with tempfile.TemporaryDirectory() as folder:
        write_project(Path(folder), data["routes"])
        with Project(folder) as project:
            for question in data["questions"]:
                result = outcome(project, question)
                part = "tuned on" if database_of(question, data["routes"]) in tuned else "held out"
                counts[part][result] += 1
                counts["all"][result] += 1
                if options.show and result[1] == "wrong":
                    print("Wrong:", question["text"])

    print("| Databases | Near misses run | Rewordings run their own query | Run another's |")
    print("|---|---|---|---|")
    for part in "tuned on", "held out", "all":
        cells = ("near miss", "wrong"), ("rewording", "own"), ("rewording", "wrong")
        print(f"| {part} | {' | '.join(share(counts[part], *cell) for cell in cells)} |")


if __name__ == "__main__":
    main()
