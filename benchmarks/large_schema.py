"""On a schema of 1,000 tables: the size of the prompt, and how often it holds the needed tables.

    python benchmarks/large_schema.py DATA [--tables 1000] [--descriptions]

DATA is laid out as for answers.py. Its databases are merged into one, among generated tables of
many lines of business. No chat model is called.
"""

import argparse
import json
import random
import re
import statistics
import tempfile
import time
from pathlib import Path

import duckdb
import sqlglot
import yaml

import oxy_nb
from oxy_nb.commands.init import init_project

SYSTEMS = """billing crm hr fleet clinic retail school library airline hotel bank insurance factory
farm sports museum telecom energy logistics legal marketing research travel housing media"""
THINGS = """account address agent alert application appointment asset award booking branch budget
building campaign category certificate claim class client comment contact contract county customer
delivery department device district document employee enrollment event exam facility feedback grade
group incident inspection invoice item lesson license manager meal member menu message office order
owner partner payment permit place plan policy price product project rating region report request
review room route schedule score session shift site staff store subscription supplier survey tag
task teacher team term ticket title topic transaction trip user vehicle vendor visit warehouse
zone"""
COLUMNS = """name title description status type category code city country state region email phone
notes amount total price quantity score rating year month length area level priority start_date
end_date created_at updated_at is_active num_items source url"""
TYPES = {
    "DOUBLE": "amount total price score rating length area",
    "BIGINT": "quantity year month level priority num_items",
    "DATE": "start_date end_date created_at updated_at",
    "BOOLEAN": "is_active",
}


def generated_tables(count):
    chance = random.Random(0)
    types = {column: kind for kind, columns in TYPES.items() for column in columns.split()}
    systems = SYSTEMS.split()
    per_system = -(-count // len(systems))
    tables = []
    for system in systems:
        things = chance.sample(THINGS.split(), per_system)
        for thing in things:
            keys = ["id", *(f"{other}_id" for other in chance.sample(things, min(2, per_system)))]
            others = chance.sample(COLUMNS.split(), chance.randint(3, 12))
            columns = [f"{key} BIGINT" for key in keys]
            columns += [f"{name} {types.get(name, 'VARCHAR')}" for name in others]
            tables.append(f"CREATE TABLE {system}_{thing} ({', '.join(columns)});")
    return tables[:count]


def write_project(files, folder, args):
    with duckdb.connect(folder / "large.duckdb") as connection:
        for file in files:
            connection.execute(file.with_suffix(".sql").read_text())
        (real,) = connection.execute("SELECT count(*) FROM duckdb_tables()").fetchone()
        connection.execute("BEGIN;" + "".join(generated_tables(args.tables - real)) + "COMMIT;")
    init_project(folder / "large.duckdb", folder)
    for file in files if args.descriptions else []:
        for table, columns in json.loads(file.read_text())["columns"].items():
            dimensions = [{"name": name, "description": text} for name, text in columns.items()]
            model = {"table": table, "database": "large", "dimensions": dimensions}
            (folder / f"{table}.sem.yml").write_text(yaml.safe_dump(model))


def tables_of(sql):
    tree = sqlglot.parse_one(sql, "duckdb")
    own = {cte.alias.lower() for cte in tree.find_all(sqlglot.exp.CTE)}
    return {table.name.lower() for table in tree.find_all(sqlglot.exp.Table)} - own


def measure(project, files):
    for file in files:
        for number, question in enumerate(json.loads(file.read_text())["questions"]):
            start = time.perf_counter()
            prompt = project.prompt("analyst", question["text"])
            seconds = time.perf_counter() - start
            shown = set(re.findall(r'CREATE TABLE "?(\w+)', prompt))
            missing = min((tables_of(sql) - shown for sql in question["gold"]), key=len)
            yield number, question["text"], missing, len(prompt), seconds


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("--tables", type=int, default=1000)
    parser.add_argument("--descriptions", action="store_true", help="use `columns` as semantics")
    args = parser.parse_args()
    files = sorted(args.data.glob("*.json"))
    with tempfile.TemporaryDirectory() as folder:
        write_project(files, Path(folder), args)
        with oxy_nb.Project(folder) as project:
            numbers, questions, missing, sizes, seconds = zip(*measure(project, files), strict=True)
            budget = project.files.defaults.schema_budget
    for number, question, absent in zip(numbers, questions, missing, strict=True):
        # The odd-numbered questions are held out, so their misses are counted and not shown.
        if absent and number % 2 == 0:
            print(f"lacks {', '.join(sorted(absent))}: {question}")
    for name, parities in ("even-numbered", [0]), ("odd-numbered", [1]), ("all", [0, 1]):
        hits = [not m for n, m in zip(numbers, missing, strict=True) if n % 2 in parities]
        print(
            f"{name}: every needed table for {sum(hits)}/{len(hits)} ({statistics.mean(hits):.0%})"
        )
    print(f"largest prompt: {max(sizes):,} characters, with a schema budget of {budget:,}")
    print(f"first prompt {seconds[0]:.1f} s; median {statistics.median(seconds) * 1000:.0f} ms")


if __name__ == "__main__":
    main()
