"""Time oxy-nb's data layer against DuckDB called directly, on generated files.

python benchmarks/data_speed.py              50 million Parquet rows, 5 million CSV rows
python benchmarks/data_speed.py --scale 0.01
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import duckdb

from oxy_nb import Project

ROWS = """
    select range as id, 'shop ' || (hash(range) % 500) as shop,
        date '2020-01-01' + (hash(range + 1) % 1500)::int as day,
        (hash(range + 2) % 100000) / 100 as amount
    from range({})
"""
QUERY = "select shop, year(day) as year, sum(amount) as total from {} group by all order by all"
# Prints the seconds that its statement takes once the libraries are imported, and its peak MB.
NEW_PROCESS = """
import time, duckdb, pandas, oxy_nb, oxy_nb.data.databases
start = time.perf_counter()
project = oxy_nb.Project()
{}
seconds = time.perf_counter() - start
status = dict(line.split(":") for line in open("/proc/self/status"))
print(seconds, int(status["VmHWM"].split()[0]) / 1024)
"""
SCHEMA = "project.resources.databases.schema(None, project.new_run())"


def project_at(root, location="dataset: data"):
    (root / "data").mkdir(parents=True)
    (root / "config.yml").write_text(f"databases: [{{name: d, type: duckdb, {location}}}]")
    return root


def medians(repeats, *calls):
    """The calls take turns, so that a change in the machine's load touches them alike."""
    times = [[] for _ in calls]
    for _ in range(repeats + 1):
        for call, taken in zip(calls, times, strict=True):
            start = time.perf_counter()
            call()
            taken.append(time.perf_counter() - start)
    return [statistics.median(taken[1:]) for taken in times]


def in_new_process(root, statement):
    command = [sys.executable, "-c", NEW_PROCESS.format(statement)]
    seconds, peak = map(float, subprocess.check_output(command, cwd=root).split())
    return f"{seconds:.2f} s, peak {peak:.0f} MB"


def overhead(root):
    database = root / "data/small.duckdb"
    duckdb.sql(f"copy ({ROWS.format(1000)}) to '{root}/data/small.parquet'")
    with duckdb.connect(database) as connection:
        connection.execute(f"create table small as {ROWS.format(1000)}")
    (root / "q.sql").write_text(QUERY.format("small") + " limit {{ n }}")
    direct, project = duckdb.connect(), Project(root)
    sql = QUERY.format(f"'{root}/data/small.parquet'") + " limit 10"
    theirs, ours = medians(
        100, lambda: direct.execute(sql).df(), lambda: project.run("q.sql", {"n": 10})
    )
    print(f"SQL file on Parquet: {ours * 1000:.1f} ms; DuckDB alone {theirs * 1000:.1f} ms")
    (root / "config.yml").write_text(f"databases: [{{name: d, type: duckdb, path: {database}}}]")
    (ours,) = medians(100, lambda: project.run("q.sql", {"n": 10}))
    print(f"SQL file on a .duckdb file, attached each time: {ours * 1000:.1f} ms")


def large_parquet(root, rows):
    duckdb.sql(f"copy ({ROWS.format(rows)}) to '{root}/data/sales.parquet'")
    direct, project = duckdb.connect(), Project(root)
    theirs_sql, sql = QUERY.format(f"'{root}/data/sales.parquet'"), QUERY.format("sales")
    theirs, ours = medians(7, lambda: direct.execute(theirs_sql).df(), lambda: project.sql(sql))
    print(f"Parquet, {rows:,} rows: {ours:.3f} s; DuckDB {theirs:.3f} s; {ours / theirs:.2f}x")
    print("  new process:", in_new_process(root, f"project.sql({sql!r})"))
    print("  new process, DuckDB:", in_new_process(root, f"duckdb.execute({theirs_sql!r}).df()"))


def large_csv(root, rows):
    duckdb.sql(f"copy ({ROWS.format(rows)}) to '{root}/data/sales.csv'")
    ask = f"project.sql({QUERY.format('sales')!r})"
    print(f"CSV, {rows:,} rows, first question:", in_new_process(root, ask))
    print("  next process:", in_new_process(root, ask))
    print("  next process, schema:", in_new_process(root, SCHEMA))
    for name, options in ("defaults", ""), ("whole-file sniffing", ", sample_size = -1"):
        sql = QUERY.format(f"read_csv('data/sales.csv'{options})")
        print(
            f"  DuckDB, {name}, each time:", in_new_process(root, f"duckdb.execute({sql!r}).df()")
        )


def many_tables(base, count):
    for kind in "csv", "parquet", "duckdb":
        root = project_at(base / kind, "path: d.duckdb" if kind == "duckdb" else "dataset: data")
        with duckdb.connect(root / "d.duckdb") as connection:
            for number in range(count):
                name, rows = f"t{number}", ROWS.format(20)
                copy = f"copy ({rows}) to '{root}/data/{name}.{kind}'"
                connection.execute(f"create table {name} as {rows}" if kind == "duckdb" else copy)
        print(
            f"{count:,} tables, {kind}, one query:", in_new_process(root, "project.sql('from t1')")
        )
        print("  schema, first time:", in_new_process(root, SCHEMA))
        print("  schema, next process:", in_new_process(root, SCHEMA))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--scale", type=float, default=1, help="share of the full sizes")
    scale = parser.parse_args().scale
    with tempfile.TemporaryDirectory() as folder:
        base = Path(folder)
        overhead(project_at(base / "small"))
        large_parquet(project_at(base / "parquet"), int(50_000_000 * scale))
        large_csv(project_at(base / "csv"), int(5_000_000 * scale))
        many_tables(base / "many", max(int(1000 * scale), 2))


if __name__ == "__main__":
    main()
