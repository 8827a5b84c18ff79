"""semantic-router 1.1, in an environment of its own. It reads a job, as JSON, from its input.

python -m venv peer && peer/bin/pip install "semantic-router[local]"
"""

import json
import resource
import statistics
import sys
import time

from semantic_router import IndexedRouter, Route
from semantic_router.encoders import LocalEncoder

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
SETTINGS = [(1, "max"), (5, "mean"), (3, "sum"), (5, "sum"), (10, "sum")]
VECTORS = {}


class RememberingEncoder(LocalEncoder):
    """Several settings are tried on the same texts."""

    def __call__(self, docs):
        new = [doc for doc in dict.fromkeys(docs) if doc not in VECTORS]
        if new:
            VECTORS.update(zip(new, super().__call__(new), strict=True))
        return [VECTORS[doc] for doc in docs]


def routes_of(job, with_names=False):
    routes = []
    for route in job["routes"]:
        name = route["name"].replace("_", " ") if with_names else None
        texts = [*route["examples"], route.get("description"), name]
        routes.append(Route(name=route["name"], utterances=list(filter(None, texts))))
    return routes


def accuracy(job):
    """For each setting, the route and the confidence for every question."""
    encoder, results = RememberingEncoder(name=MODEL), {}
    encoder(job["questions"])
    for with_names in False, True:
        for top_k, how in SETTINGS:
            router = IndexedRouter(
                encoder, routes_of(job, with_names), top_k=top_k, aggregation=how
            )
            choices = map(router, job["questions"])
            setting = f"{how} of {top_k}" + ", with names" * with_names
            results[setting] = [(choice.name, choice.confidence) for choice in choices]
    return results


def speed(job):
    """Its local index lives in memory, so every process builds it."""
    router = IndexedRouter(LocalEncoder(name=MODEL), routes_of(job))
    router(job["questions"][0])
    first, peak, times = time.time(), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, []
    for question in job["questions"]:
        start = time.perf_counter()
        router(question)
        times.append(time.perf_counter() - start)
    return {"first": first, "peak": peak, "median": statistics.median(times)}


if __name__ == "__main__":
    print(json.dumps({"accuracy": accuracy, "speed": speed}[sys.argv[1]](json.load(sys.stdin))))
