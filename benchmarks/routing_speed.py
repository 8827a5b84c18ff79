"""How fast the router is, through `Project.route`, ledger and check for changed files included.

    python benchmarks/routing_speed.py DATA_FOLDER [--peer PYTHON]

PYTHON is an interpreter that has semantic-router (see routing_peer.py). The large projects repeat
clinc150's routes, each copy with its own opening words. Run it on a quiet machine.
"""

import argparse
import sys
import tempfile
import time
from pathlib import Path

from routing_sets import PEER, load, run_json, write_project, write_route

QUESTIONS = 200
PLACES = "bank shop clinic school airport hotel garage farm studio harbour".split()  # noqa: SIM905
OURS = """
import json, resource, statistics, sys, time
import oxy_nb

job = json.load(sys.stdin)
project = oxy_nb.Project(job["root"])
project.route(job["questions"][0])
first, peak, times = time.time(), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, []
for question in job["questions"]:
    start = time.perf_counter()
    project.route(question)
    times.append(time.perf_counter() - start)
print(json.dumps({"first": first, "peak": peak, "median": statistics.median(times)}))
"""


def new_process(command, job):
    """Seconds to the first decision, megabytes by then, and milliseconds for a later decision."""
    start = time.time()
    result = run_json(command, job)
    megabytes = result["peak"] / (2**20 if sys.platform == "darwin" else 2**10)
    return result["first"] - start, megabytes, result["median"] * 1000


def ours(root, questions):
    return new_process([sys.executable, "-c", OURS], {"root": str(root), "questions": questions})


def copies(routes, count):
    return [
        {"name": f"{place}_{r['name']}", "examples": [f"{place}: {text}" for text in r["examples"]]}
        for place in PLACES[:count]
        for r in routes
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data")
    parser.add_argument("--peer")
    options = parser.parse_args()
    data = load(options.data, "clinc150")
    questions = [q["text"] for q in data["questions"][:: len(data["questions"]) // QUESTIONS]]
    line = "  {:16} first decision {:5.2f} s, peak {:4.0f} MB, median decision {:6.2f} ms"
    for routes in data["routes"], copies(data["routes"], 5), copies(data["routes"], 10):
        print(f"{len(routes):,} routes, {sum(len(r['examples']) for r in routes):,} examples")
        with tempfile.TemporaryDirectory() as folder:
            root = write_project(Path(folder, "agents"), routes)
            print(f"  building the index takes {ours(root, questions[:1])[0]:.1f} s")
            print(line.format("oxy-nb", *ours(root, questions)))
            write_route(root, {**routes[0], "examples": ["an edited example"]})
            print(f"  after editing one route, first decision {ours(root, questions[:1])[0]:.1f} s")
            if routes is data["routes"]:
                root = write_project(Path(folder, "queries"), routes, "query")
                ours(root, questions[:1])
                print(line.format("as SQL files", *ours(root, questions)))
        if options.peer and len(routes) in (150, 1500):
            job = {"routes": routes, "questions": questions}
            print(line.format("peer", *new_process([options.peer, PEER, "speed"], job)), flush=True)


if __name__ == "__main__":
    main()
