"""Fit the weights in oxy_nb/search/confidence.py.

    python benchmarks/routing_calibration.py DATA_FOLDER

It draws projects of many sizes from the routing sets, and uses only the even-numbered questions.
benchmarks/routing.py reports on the odd-numbered ones.
"""

import json
import random
import sys
from pathlib import Path

import numpy as np
from scipy.special import logit
from sklearn.linear_model import LogisticRegression

from oxy_nb.config.files import ProjectFiles
from oxy_nb.run import Run
from oxy_nb.search.confidence import MOST_ENTRIES
from oxy_nb.search.entries import Entry, rows_of
from oxy_nb.search.index import Search
from oxy_nb.search.scorer import Scorer, fit

SETS = ["banking77", "clinc150", "toole"]
# Routes in a project, and how many such projects are drawn.
SIZES = {1: 30, 2: 20, 3: 16, 5: 8, 10: 5, 30: 2, 150: 1}
# Examples for each route. With none, a route has its description, or else its name as one.
EXAMPLES = [0, 1, 3, 10]
# In a project that has only some of a set's routes, questions that fit none, for each that fits.
STRAYS = 0.25
MOST_QUESTIONS = 600
# The chance of being right at which confidence is 0.5.
OPERATING_POINT = 0.72
# Between a few descriptions most choices are clear, so doubtful ones can be let in too.
ONE_DESCRIPTION_OPERATING_POINT = 0.64


def entry(route, examples, rng):
    if examples and route["examples"]:
        return Entry(
            route["name"], (), route["name"], examples=rng.sample(route["examples"], examples)
        )
    description = route.get("description") or route["name"].replace("_", " ")
    return Entry(route["name"], (description,), route["name"])


def trials(data, size, examples, embed, rng):
    """The evidence for each question put to one project, and whether its best route was right."""
    routes = rng.sample(data["routes"], min(size, len(data["routes"])))
    names, questions = {route["name"] for route in routes}, data["questions"][::2]
    fitting = [q for q in questions if q["route"] in names]
    fitting = rng.sample(fitting, min(len(fitting), MOST_QUESTIONS))
    others = [q for q in questions if q["route"] not in names]
    strays = rng.sample(others, min(len(others), round(STRAYS * len(fitting))))
    entries = [entry(route, examples, rng) for route in routes]
    rows = rows_of(entries, restate=True)
    scorer = Scorer(entries, rows, fit(rows, embed([r.text for r in rows]), Run().cancellation))
    for question in fitting + strays:
        hits, evidence = scorer.rank(question["text"], embed([question["text"]])[0], 1)
        yield evidence, hits[0].key == question["route"]


def samples(folder, embed):
    rng = random.Random(0)
    sets = {name: json.loads((folder / f"{name}.json").read_text()) for name in SETS}
    # Most projects mix queries that have examples with agents that have a description.
    sets["mixed"] = {
        key: sets["clinc150"][key] + sets["toole"][key] for key in ("routes", "questions")
    }
    for name, data in sets.items():
        for examples in EXAMPLES if data["routes"][0]["examples"] else [0]:
            for size, projects in SIZES.items():
                # Sets with real descriptions are rarer than sets with examples.
                repeats = projects * (1 if data["routes"][0]["examples"] else 4)
                drawn = [
                    t for _ in range(repeats) for t in trials(data, size, examples, embed, rng)
                ]
                yield (name, examples, size), drawn


def main(folder):
    search, known = Search(ProjectFiles(folder)), {}

    def embed(texts):
        new = [text for text in texts if text not in known]
        known.update(zip(new, search.embed(new, None, Run()), strict=True))
        return np.array([known[text] for text in texts])

    groups = {
        key: (np.array([e.features() for e, _ in drawn]), np.array([right for _, right in drawn]))
        for key, drawn in samples(folder, embed)
    }
    features, right = (np.concatenate(column) for column in zip(*groups.values(), strict=True))
    model = LogisticRegression(C=10, fit_intercept=False, max_iter=2000).fit(features, right)
    weights = model.coef_[0].reshape(2, -1)
    usual, lowest = logit(OPERATING_POINT), logit(ONE_DESCRIPTION_OPERATING_POINT)
    weights[:, -1] -= usual, lowest
    weights[1, -3] -= (usual - lowest) / np.log(MOST_ENTRIES)
    print("set        examples routes  accepted  right among them")
    for (name, examples, size), (features, right) in groups.items():
        accepted = features @ weights.ravel() >= 0
        print(
            f"{name:10} {examples:8} {size:6} {accepted.mean():9.1%} {right[accepted].mean():9.1%}"
        )
    print("WEIGHTS =", weights.round(2).tolist())


if __name__ == "__main__":
    main(Path(sys.argv[1]))
