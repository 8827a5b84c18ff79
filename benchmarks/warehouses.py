"""Time a PostgreSQL or MySQL warehouse: overhead, streaming, a wide schema, and Stop.

    python benchmarks/warehouses.py postgresql://user:password@127.0.0.1:5432/scratch

The database must be one that can be written to: 1,000 empty tables are made, and then dropped.
"""

import statistics
import sys
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path

import sqlalchemy
import yaml

from oxy_nb import Project
from oxy_nb.errors import Cancelled
from oxy_nb.run import Run

TABLES = [f"oxy_nb_benchmark_{number}" for number in range(1000)]
COLUMNS = "id int primary key, " + ", ".join(f"c{number} int" for number in range(19))
SQL = {
    "postgres": {
        "driver": "postgresql+psycopg",
        "rows": "select n, n * 0.25, concat('row ', n) from generate_series(1, 1000000) n",
        "slow": "select pg_sleep(60)",
        "running": "select 1 from pg_stat_activity where state = 'active' and query = ",
    },
    "mysql": {
        "driver": "mysql+pymysql",
        "rows": "select seq, seq * 0.25, concat('row ', seq) from seq_1_to_1000000",
        "slow": "select sleep(60)",
        "running": "select 1 from information_schema.processlist where info = ",
    },
}


def report(label, work, repeat=1):
    seconds = []
    for _ in range(repeat):
        start = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - start)
    print(f"{label:45} {statistics.median(seconds) * 1000:9.2f} ms")


def time_stop(warehouse, direct, sql):
    run = Run()

    def query():
        with suppress(Cancelled):
            warehouse.fetch(sql["slow"], run)

    def wait_until(running):
        while bool(direct(f"{sql['running']} '{sql['slow']}'").fetchall()) != running:
            time.sleep(0.005)

    threading.Thread(target=query).start()
    wait_until(running=True)
    run.cancellation.cancel()
    report("Stop, until the server has ended the query", lambda: wait_until(running=False))


def time_schema(warehouse, direct):
    try:
        for table in TABLES:
            direct(f"create table {table} ({COLUMNS})")
        report("1,000 tables of 20 columns, first read", lambda: warehouse.schema(Run()))
        report("the same, unchanged", lambda: warehouse.schema(Run()), 20)
    finally:
        for table in TABLES:
            direct(f"drop table if exists {table}")


def main(url):
    with tempfile.TemporaryDirectory() as root:
        config = {"databases": [{"name": "dw", "type": "sqlalchemy", "url": url}]}
        Path(root, "config.yml").write_text(yaml.safe_dump(config))
        project = Project(root)
        warehouse = project.resources.databases.get("dw", Run())
        sql = SQL[warehouse.dialect]
        address = sqlalchemy.make_url(url).set(drivername=sql["driver"])
        with sqlalchemy.create_engine(address, isolation_level="AUTOCOMMIT").connect() as own:
            direct = own.exec_driver_sql
            report("select 1, SQLAlchemy", lambda: direct("select 1").fetchall(), 200)
            report("select 1, oxy-nb", lambda: project.sql("select 1"), 200)
            report("a million rows, SQLAlchemy (tuples)", lambda: direct(sql["rows"]).fetchall())
            report("a million rows, oxy-nb (DataFrame)", lambda: project.sql(sql["rows"]))
            time_stop(warehouse, direct, sql)
            time_schema(warehouse, direct)


if __name__ == "__main__":
    main(sys.argv[1])
