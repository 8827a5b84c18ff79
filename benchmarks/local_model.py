"""Time per question of the local model, against plain transformers on the very same prompts.

    python benchmarks/local_model.py [--questions N] [--model NAME] [--skip-plain]

Each side runs in a process of its own. Ours asks new questions of the demo through `Project.ask`,
and is timed with the agent and its SQL. The plain side loads the model in its stored number type,
and calls `generate` on each prompt that ours was given, so it too is started on its tool calls.
"""

import argparse
import multiprocessing
import resource
import shutil
import statistics
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

DEMO = Path(__file__).parents[1] / "examples" / "shop"
QUESTIONS = {
    "How many orders came through each channel?": "select channel, count(*) from orders group by 1",
    "What is the average rating of tickets for each topic?": (
        "select topic, avg(rating) from tickets group by 1"
    ),
    "How many hotels are among our customers?": (
        "select count(*) from customers where segment = 'hotel'"
    ),
    "Which product has the highest price?": (
        "select product_name from products order by price desc limit 1"
    ),
    "How many orders were cancelled in 2025?": (
        "select count(*) from orders where status = 'cancelled' and year(order_date) = 2025"
    ),
    "How many orders did customers in Portugal place?": (
        "select count(*) from orders join customers using (customer_id) where country = 'Portugal'"
    ),
    "What is the average price in each product category?": (
        "select category, avg(price) from products group by 1"
    ),
    "How many tickets took more than 48 hours to resolve?": (
        "select count(*) from tickets where hours_to_resolve > 48"
    ),
    "How many units of tea have been ordered in total?": (
        "select sum(quantity) from order_items join products using (product_id) "
        "where category = 'Tea'"
    ),
    "Which segment has the most customers?": (
        "select segment from customers group by 1 order by count(*) desc limit 1"
    ),
}


def peak_gigabytes():
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e9


def is_right(df, gold):
    """True if each column of the right result is among those of the answer."""

    def columns(frame):
        return [
            sorted(f"{v:.2f}" if isinstance(v, float) else str(v) for v in column)
            for _, column in frame.items()
        ]

    return df is not None and all(column in columns(df) for column in columns(gold))


def ours(model, count):
    import oxy_nb
    from oxy_nb.llm.download import fetch
    from oxy_nb.llm.local.calls import MODEL_FILES
    from oxy_nb.run import Run

    folder = fetch(model, MODEL_FILES, Run())
    start = time.perf_counter()
    from oxy_nb.llm.local.decoding import Decoder

    calls, generate = [], Decoder.generate

    def watched(decoder, prompt, run):
        calls.append({"prompt": list(prompt), "reply": [], "start": time.perf_counter()})
        for token in generate(decoder, prompt, run):
            calls[-1]["reply"].append(token)
            yield token

    Decoder.generate = watched
    results, load = [], None
    with tempfile.TemporaryDirectory() as scratch:
        ignored = shutil.ignore_patterns(".oxy_nb", "recordings")
        project = oxy_nb.Project(shutil.copytree(DEMO, f"{scratch}/shop", ignore=ignored))
        for question, gold in list(QUESTIONS.items())[:count]:
            asked = time.perf_counter()
            answer = project.ask(question, "general", model=f"local:{model}")
            if load is None:
                load, asked = calls[0]["start"] - start, calls[0]["start"]
            seconds = time.perf_counter() - asked
            right = is_right(answer.df, project.sql(gold).df)
            print(f"ours  {seconds:5.1f} s  {'right' if right else 'wrong'}  {question}")
            print(f"      {answer.sql}\n      {answer.text}", flush=True)
            results.append({"seconds": seconds, "right": right, "calls": calls[:]})
            calls.clear()
    return folder, results, load, peak_gigabytes()


def plain(folder, results):
    start = time.perf_counter()
    import torch
    from transformers import AutoModelForCausalLM

    model = AutoModelForCausalLM.from_pretrained(folder)
    load, times, same = time.perf_counter() - start, [], 0
    for result in results:
        start = time.perf_counter()
        for call in result["calls"]:
            prompt = torch.tensor([call["prompt"]])
            output = model.generate(
                prompt, attention_mask=torch.ones_like(prompt), max_new_tokens=256, do_sample=False
            )
            same += output[0, prompt.shape[1] :].tolist()[: len(call["reply"])] == call["reply"]
        times.append(time.perf_counter() - start)
        print(f"plain {times[-1]:5.1f} s", flush=True)
    return times, same, load, peak_gigabytes()


def apart(function, *arguments):
    with ProcessPoolExecutor(1, mp_context=multiprocessing.get_context("spawn")) as process:
        return process.submit(function, *arguments).result()


def report(side, times, load, peak):
    print(
        f"{side}: {statistics.mean(times):.1f} s a question (the first {times[0]:.1f} s, median "
        f"{statistics.median(times):.1f} s), {load:.1f} s to import and load, peak {peak:.1f} GB"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-1.7B-Instruct")
    parser.add_argument("--questions", type=int, default=len(QUESTIONS))
    parser.add_argument("--skip-plain", action="store_true")
    options = parser.parse_args()
    folder, results, load, peak = apart(ours, options.model, options.questions)
    times = [result["seconds"] for result in results]
    report("oxy-nb", times, load, peak)
    print(f"{sum(result['right'] for result in results)} of {len(results)} answers are right")
    if not options.skip_plain:
        plain_times, same, load, peak = apart(plain, folder, results)
        report("plain transformers", plain_times, load, peak)
        replies = sum(len(result["calls"]) for result in results)
        print(f"{sum(plain_times) / sum(times):.1f} times shorter per question")
        print(f"{same} of {replies} replies are the same, token for token")


if __name__ == "__main__":
    main()
