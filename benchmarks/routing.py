"""How often the `semantic` strategy is right, through `Project.route` with default settings.

    python benchmarks/routing.py DATA_FOLDER [--peer PYTHON] [--all]

PYTHON is an interpreter that has semantic-router (see routing_peer.py). The scoring was tuned on
the even-numbered questions, so only the odd-numbered ones count, unless `--all` is given.
Coverage is the share of questions that some threshold accepts with 95% of them right.
"""

import argparse
import random
import tempfile
from pathlib import Path

import numpy as np
from routing_sets import PEER, load, name_of, run_json, write_project

from oxy_nb import Project

SETS = ["banking77", "clinc150", "toole"]
# Routes in a small project, and how many such projects are drawn.
SMALL = {1: 30, 3: 20, 10: 8}
# In a small project, questions that fit none of its routes, for each that fits one.
STRAYS = 0.25


def decide(routes, questions):
    """For each question: the best route, the confidence, and whether the router accepted it."""
    with (
        tempfile.TemporaryDirectory() as root,
        Project(write_project(Path(root), routes)) as project,
    ):
        decisions = [project.route(question["text"]) for question in questions]
    return [(name_of(d.candidates[0].route), d.confidence, bool(d.route)) for d in decisions]


def coverage(confidence, right):
    order = np.argsort(-confidence, kind="stable")
    precise = np.cumsum(right[order]) / np.arange(1, len(right) + 1) >= 0.95
    # A threshold cannot part questions that have the same confidence.
    possible = np.append(np.diff(confidence[order]) < 0, True)
    return (np.flatnonzero(precise & possible).max(initial=-1) + 1) / len(right)


def figures(choices, questions):
    """Top-1, coverage of the questions that have a route, and coverage of all."""
    right = np.array([c[0] == q["route"] for c, q in zip(choices, questions, strict=True)])
    confidence = np.array([choice[1] for choice in choices])
    fits = np.array([question["route"] is not None for question in questions])
    return right[fits].mean(), coverage(confidence[fits], right[fits]), coverage(confidence, right)


def at_threshold(choices, questions):
    accepted = [c[0] == q["route"] for c, q in zip(choices, questions, strict=True) if c[2]]
    return f"accepts {len(accepted) / len(questions):.1%}, of which {np.mean(accepted):.1%} right"


def small_projects(routes, questions, size, rng):
    choices, asked, fitting = [], [], []
    for _ in range(SMALL[size]):
        drawn = rng.sample(routes, size)
        names = {route["name"] for route in drawn}
        own = [question for question in questions if question["route"] in names]
        others = [question for question in questions if question["route"] not in names]
        strays = rng.sample(others, round(STRAYS * len(own)))
        choices += decide(drawn, own + strays)
        asked += own + strays
        fitting += [True] * len(own) + [False] * len(strays)
    own = [[x for x, fits in zip(xs, fitting, strict=True) if fits] for xs in (choices, asked)]
    return f"{at_threshold(*own)}; with strays, {at_threshold(choices, asked)}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data")
    parser.add_argument("--peer")
    parser.add_argument("--all", action="store_true")
    options = parser.parse_args()
    line = "  {:22} top-1 {:.1%}, coverage {:.1%} ({:.1%} with questions that fit no route)"
    for name in SETS:
        data = load(options.data, name)
        routes, questions = data["routes"], data["questions"]
        questions = questions if options.all else questions[1::2]
        print(f"{name}: {len(routes)} routes, {len(questions)} questions")
        choices = decide(routes, questions)
        print(line.format("oxy-nb", *figures(choices, questions)))
        if options.peer:
            job = {"routes": routes, "questions": [question["text"] for question in questions]}
            settings = run_json([options.peer, PEER, "accuracy"], job).values()
            best = np.max([figures(setting, questions) for setting in settings], axis=0)
            print(line.format("peer, best of each", *best))
        print(f"  default threshold      {at_threshold(choices, questions)}")
        for size in SMALL:
            result = small_projects(routes, questions, size, random.Random(size))
            print(f"  {size:2} routes              {result}", flush=True)


if __name__ == "__main__":
    main()
