"""How many questions a model answers rightly, through `Project.ask` on a project from `init`.

    python benchmarks/answers.py DATA SCORER --url http://127.0.0.1:11555/v1 --model-ref smol
    python benchmarks/answers.py DATA SCORER --model anthropic:MODEL --descriptions

DATA holds NAME.sql, which builds a DuckDB database, and NAME.json:
{"columns": {table: {column: description}}, "questions": [{"text": ..., "gold": [SQL, ...]}]}.
SCORER is a Python file that defines `is_right(rows, gold_queries, connection)`.
"""

import argparse
import json
import runpy
import tempfile
import time
from pathlib import Path

import duckdb
import pandas as pd
import yaml

import oxy_nb
from oxy_nb.commands.init import init_project


def write_project(questions_file, folder, args):
    database = folder / f"{questions_file.stem}.duckdb"
    with duckdb.connect(database) as connection:
        connection.execute(questions_file.with_suffix(".sql").read_text())
    init_project(database, folder, args.model)
    config = yaml.safe_load((folder / "config.yml").read_text())
    if args.url:
        endpoint = {"vendor": "ollama", "api_key": args.key, "api_url": args.url}
        config["models"][0] = {"name": config["models"][0]["name"], "model_ref": args.model_ref}
        config["models"][0] |= endpoint
        (folder / "config.yml").write_text(yaml.safe_dump(config))
    if args.descriptions:
        for table, columns in json.loads(questions_file.read_text())["columns"].items():
            model = {
                "table": table,
                "database": config["databases"][0]["name"],
                "dimensions": [{"name": n, "description": text} for n, text in columns.items()],
            }
            (folder / f"{table}.sem.yml").write_text(yaml.safe_dump(model))


def rows_of(df):
    if df is None:
        return None
    return [[None if pd.isna(v) is True else v for v in row] for row in df.to_numpy(dtype=object)]


def ask_all(questions_file, is_right, args):
    questions = list(enumerate(json.loads(questions_file.read_text())["questions"]))
    gold = duckdb.connect()
    gold.execute(questions_file.with_suffix(".sql").read_text())
    with tempfile.TemporaryDirectory() as folder:
        write_project(questions_file, Path(folder), args)
        with oxy_nb.Project(folder) as project:
            for number, question in questions[args.start :: args.every]:
                start = time.perf_counter()
                try:
                    answer = project.ask(question["text"])
                except oxy_nb.OxyError as error:
                    print(f"  {error}")
                    answer = error.partial
                rows = rows_of(answer.df)
                yield {
                    "set": questions_file.stem,
                    "number": number,
                    "question": question["text"],
                    "right": bool(rows is not None and is_right(rows, question["gold"], gold)),
                    "calls": answer.usage.model_calls,
                    "tokens": answer.usage.tokens,
                    "seconds": time.perf_counter() - start,
                    "sql": answer.sql,
                    "text": answer.text,
                    "warnings": answer.warnings,
                    "steps": [
                        [s.kind, s.name, s.diff or s.error or s.output] for s in answer.steps
                    ],
                }


def summary(name, results):
    table = pd.DataFrame(results)
    return (
        f"{name}: {table.right.sum()}/{len(table)} right ({table.right.mean():.0%}); per question "
        f"{table.calls.mean():.1f} calls, {table.tokens.mean():.0f} tokens, "
        f"{table.seconds.mean():.1f} s"
    )


def arguments():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("scorer")
    parser.add_argument("--model", help="vendor:model_ref; without it or --url, the local model")
    parser.add_argument("--url", help="an OpenAI-compatible endpoint")
    parser.add_argument("--model-ref", default="smol", help="the model's name at --url")
    parser.add_argument("--key", default="none", help="the key for --url")
    parser.add_argument("--descriptions", action="store_true", help="use `columns` as semantics")
    parser.add_argument("--sets", nargs="*", help="only these NAMEs")
    parser.add_argument("--every", type=int, default=1, help="ask only every Nth question")
    parser.add_argument("--start", type=int, default=0, help="the first question's number")
    parser.add_argument("--log", type=Path, help="append every answer here, as JSON lines")
    return parser.parse_args()


def main():
    args = arguments()
    is_right = runpy.run_path(args.scorer)["is_right"]
    results = []
    for file in sorted(args.data.glob("*.json")):
        if args.sets and file.stem not in args.sets:
            continue
        for result in ask_all(file, is_right, args):
            results.append(result)
            verdict = "right" if result["right"] else "wrong" if result["sql"] else "no rows"
            print(f"{verdict:7} {result['calls']} {result['question'][:80]}", flush=True)
            if args.log:
                with args.log.open("a") as log:
                    print(json.dumps(result), file=log)
    for name, parity in ("even-numbered", 0), ("odd-numbered", 1):
        if half := [result for result in results if result["number"] % 2 == parity]:
            print(summary(name, half))
    print(summary("all", results))


if __name__ == "__main__":
    main()
