"""Time each feature through the API, the magics and the command line, at two sizes.

    python benchmarks/speed.py

The small project is the demo. The large one has ten times its rows and 1,000 more queries.
Model replies come from a local server that answers at once, so the times are oxy-nb's own.
"""

import itertools
import json
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import duckdb
from jupyter_client.manager import start_new_kernel

from oxy_nb import Project
from oxy_nb.commands.demo import write_demo

VERIFIED = "top 5 products in spain"
NEW = "How many orders came through each channel?"
NEW_SQL = "select channel, count(*) as orders from orders group by channel"
WORKFLOW = """\
tasks:
  - {name: all, type: execute_sql, database: shop, sql_query: select distinct country from customers}
  - name: each
    type: loop_sequential
    values: "{{ all.country }}"
    tasks:
      - name: top
        type: execute_sql
        database: shop
        sql_file: queries/top_products_in_country.sql
        variables: {country: "{{ each.value }}"}
  - {name: page, type: formatter, template: "{% for e in each %}{{ e.top }}{% endfor %}"}
"""  # noqa: E501
TOPICS = "stock returns margin discount shipping visits signups churn budget payroll".split()  # noqa: SIM905


class InstantModel(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    wbufsize = -1

    def log_message(self, *args):
        pass

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        delta = {"role": "assistant", "content": "Here they are."}
        if request.get("tools") and request["messages"][-1]["role"] != "tool":
            function = {"name": "execute_sql", "arguments": json.dumps({"sql": NEW_SQL})}
            call = {"index": 0, "id": "1", "type": "function", "function": function}
            delta = {"role": "assistant", "tool_calls": [call]}
        chunk = {"id": "1", "created": 1, "model": "m", "object": "chat.completion.chunk"}
        chunk["choices"] = [{"index": 0, "delta": delta, "finish_reason": "stop"}]
        body = f"data: {json.dumps(chunk)}\n\ndata: [DONE]\n\n".encode()
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


def make_project(root, url, large):
    write_demo(root)
    config = (root / "config.yml").read_text().partition("models:")[0]
    model = f"{{name: default, vendor: ollama, model_ref: m, api_key: none, api_url: '{url}'}}"
    (root / "config.yml").write_text(f"{config}models: [{model}]\n")
    (root / "report.workflow.yml").write_text(WORKFLOW)
    if not large:
        return
    for table in "orders", "order_items":
        path = root / "data" / f"{table}.csv"
        rows = (
            f"select t.* replace (order_id + range * 10000 as order_id) from '{path}' t, range(10)"
        )
        duckdb.sql(rows).df().to_csv(path, index=False)
    for n, (one, two, three) in enumerate(itertools.product(TOPICS, repeat=3)):
        header = f"/*\noxy:\n  database: shop\n  embed: [{one} against {two} by {three}]\n*/\n"
        (root / "queries" / f"extra_{n}.sql").write_text(f"{header}select {n}\n")


def median_ms(work, repeats):
    times = []
    for _ in range(repeats + 1):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times[1:]) * 1000


def measure(root):
    project = Project(root)
    sql = project.ask(VERIFIED).sql
    manager, kernel = start_new_kernel(cwd=root)

    def cell(code):
        reply = kernel.execute_interactive(code, output_hook=lambda message: None, timeout=120)
        assert reply["content"]["status"] == "ok", reply["content"]

    def command(*arguments):
        subprocess.run(
            [sys.executable, "-m", "oxy_nb", *arguments], cwd=root, check=True, capture_output=True
        )

    query, flow = "queries/revenue_by_month.sql", "report.workflow.yml"
    features = {
        "empty cell, --help": (None, "pass", ["--help"]),
        "the verified query's SQL": (lambda: project.sql(sql), f"%%oxy sql\n{sql}", ["sql", sql]),
        "verified question": (
            lambda: project.ask(VERIFIED),
            f"%agent {VERIFIED}",
            ["ask", VERIFIED],
        ),
        "decision": (lambda: project.route(VERIFIED), f"%route {VERIFIED}", ["route", VERIFIED]),
        "SQL file": (lambda: project.run(query), f"%oxy run {query}", ["run", query]),
        "workflow, 7 queries": (lambda: project.run(flow), f"%oxy run {flow}", ["run", flow]),
        "the agent's SQL": (
            lambda: project.sql(NEW_SQL),
            f"%%oxy sql\n{NEW_SQL}",
            ["sql", NEW_SQL],
        ),
        "agent, 2 model calls": (
            lambda: project.ask(NEW, "general", fresh=True),
            f"%%agent general --new --fresh\n{NEW}",
            ["ask", "-a", "general", "--fresh", NEW],
        ),
        "agent, replayed": (
            lambda: project.ask(NEW, "general"),
            f"%%agent general --new\n{NEW}",
            ["ask", "-a", "general", NEW],
        ),
        "open and list": (None, "%oxy list", ["list"]),
        "doctor": (None, None, ["doctor"]),
    }
    try:
        cell("pass")
        start = time.perf_counter()
        cell("%load_ext oxy_nb")
        print(f"%load_ext: {(time.perf_counter() - start) * 1000:.0f} ms")
        print(f"{'median ms':28}{'API':>8}{'magic':>8}{'command':>9}")
        for name, (call, code, arguments) in features.items():
            api = f"{median_ms(call, 20):.1f}" if call else ""
            magic = f"{median_ms(lambda code=code: cell(code), 20):.1f}" if code else ""
            line = median_ms(lambda arguments=arguments: command(*arguments), 3)
            print(f"{name:28}{api:>8}{magic:>8}{line:9.0f}", flush=True)
    finally:
        kernel.stop_channels()
        manager.shutdown_kernel(now=True)


def main():
    server = ThreadingHTTPServer(("127.0.0.1", 0), InstantModel)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    for large in False, True:
        with tempfile.TemporaryDirectory() as folder:
            print("\nLarge project" if large else "Small project")
            make_project(Path(folder), f"http://127.0.0.1:{server.server_port}/v1", large)
            measure(Path(folder))


if __name__ == "__main__":
    main()
