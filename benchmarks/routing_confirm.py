"""How many near misses a chat model confirms, with the default strategies.

    python benchmarks/routing_confirm.py DATA_FOLDER [--model VENDOR:REF] [--every N]

The default local model is asked here, although the router itself does not ask it to confirm.
"""

import argparse
import tempfile
from pathlib import Path
from unittest.mock import patch

from routing_sets import load, write_project

from oxy_nb import Project
from oxy_nb.config.models import LOCAL_MODEL


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data")
    parser.add_argument("--model", default=f"local:{LOCAL_MODEL}")
    parser.add_argument("--every", type=int, default=3, help="ask only every Nth near miss")
    options = parser.parse_args()
    data = load(options.data, "spider")
    misses = [q["text"] for q in data["questions"] if q["route"] is None][:: options.every]
    confirmed = 0
    with (
        tempfile.TemporaryDirectory() as folder,
        patch("oxy_nb.routing.chooser.may_confirm", return_value=True),
    ):
        project = Project(write_project(Path(folder), data["routes"], "query", model=options.model))
        for asked, question in enumerate(misses, 1):
            decision = project.route(question)
            confirmed += decision.strategy == "intent"
            print(f"{confirmed} of {asked} confirmed. {decision.attempts[-1].reason}", flush=True)
    print(f"{options.model} confirms {confirmed / len(misses):.1%} of {len(misses)} near misses")


if __name__ == "__main__":
    main()
