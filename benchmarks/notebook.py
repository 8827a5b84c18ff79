"""What the notebook adds: to loading the extension, to a verified question, and to memory.

Usage: python benchmarks/notebook.py [--runs 200]
"""

import argparse
import json
import tempfile
from statistics import median

from jupyter_client.manager import run_kernel

from oxy_nb.commands.demo import write_demo

QUESTION = "top 5 products in Spain"
WARM_UP = 20
CLOCKS = """
import gc, json, time
spent = []
def start(info): spent.append([time.perf_counter(), time.process_time()])
def stop(result):
    if spent:
        spent[-1] = [time.perf_counter() - spent[-1][0], time.process_time() - spent[-1][1]]
get_ipython().events.register("pre_run_cell", start)
get_ipython().events.register("post_run_cell", stop)
"""


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=200)
    runs = parser.parse_args().runs
    with tempfile.TemporaryDirectory() as folder:
        write_demo(folder)
        with run_kernel(cwd=folder) as kernel:
            measure(kernel, runs)


def measure(kernel, runs):
    def run(code):
        reply = kernel.execute_interactive(code, output_hook=lambda message: None, timeout=300)
        assert reply["content"]["status"] == "ok", reply["content"]

    def value(expression):
        wanted = {"value": f"json.dumps({expression})"}
        reply = kernel.execute("", silent=True, user_expressions=wanted, reply=True)
        return json.loads(reply["content"]["user_expressions"]["value"]["data"]["text/plain"][1:-1])

    def timed(label, code, times):
        for _ in range(times):
            run(code)
        wall, cpu = (
            1000 * median(clock) for clock in zip(*value(f"spent[-{times}:]"), strict=True)
        )
        print(f"{label:<24}{wall:7.1f} ms ({cpu:.1f} ms of CPU)")
        return wall

    run(CLOCKS)
    timed("%load_ext oxy_nb", "%load_ext oxy_nb", 1)
    magic = f"%%agent -o answer\n{QUESTION}"
    cells = {
        "%%agent": magic,
        "Project.ask": f"_ = project.ask({QUESTION!r})",
        "Project.sql": "_ = project.sql(answer.sql)",
    }
    run("import oxy_nb, ipywidgets; project = oxy_nb.Project()")
    for code in list(cells.values()) * WARM_UP:
        run(code)
    assert value("answer.verified and not answer.usage.model_calls")
    took = {label: timed(label, code, runs) for label, code in cells.items()}
    print(f"The magic adds {took['%%agent'] - took['Project.ask']:.1f} ms to Project.ask,", end=" ")
    print(f"and {took['%%agent'] - took['Project.sql']:.1f} ms to the SQL alone.")

    widgets = "(gc.collect(), sum(isinstance(o, ipywidgets.Widget) for o in gc.get_objects()))[1]"
    run(magic)
    before = value(widgets)
    for _ in range(runs):
        run(magic)
    print(f"Widgets before and after {runs} more runs: {before}, {value(widgets)}")


if __name__ == "__main__":
    main()
