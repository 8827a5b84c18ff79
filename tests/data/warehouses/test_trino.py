"""The real driver, against a small stand-in for Trino's HTTP protocol."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from oxy_nb.errors import Cancelled
from oxy_nb.run import Run

COLUMN = {"name": "n", "type": "bigint", "typeSignature": {"rawType": "bigint", "arguments": []}}


class Coordinator(BaseHTTPRequestHandler):
    def do_POST(self):
        sql = self.rfile.read(int(self.headers["Content-Length"])).decode()
        self.server.seen.append((sql, self.headers["X-Trino-Transaction-Id"]))
        self.reply({"nextUri": f"{self.server.address}/{sql.split()[-1]}"})

    def do_GET(self):
        if self.path == "/ONLY":
            self.reply({}, {"X-Trino-Started-Transaction-Id": "t1"})
        elif self.path == "/endless" and self.server.deleted.wait(0.05):
            self.reply({"error": {"errorType": "USER_ERROR", "message": "Query was canceled"}})
        elif self.path == "/endless":
            self.reply({"nextUri": f"{self.server.address}/endless"})
        else:
            self.reply({"columns": [COLUMN], "data": [[7]]})

    def do_DELETE(self):
        self.server.deleted.set()
        self.send_response(204)
        self.end_headers()

    def reply(self, body, headers=()):
        self.send_response(200)
        for header in dict(headers).items():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(json.dumps({"id": "q", "infoUri": "", "stats": {}, **body}).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def trino():
    with ThreadingHTTPServer(("127.0.0.1", 0), Coordinator) as server:
        server.seen, server.deleted = [], threading.Event()
        server.address = f"http://127.0.0.1:{server.server_port}"
        url = f"trino://analyst@127.0.0.1:{server.server_port}/tpch/tiny"
        server.entry = {"type": "sqlalchemy", "url": url}
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def test_each_query_runs_in_a_read_only_transaction_without_its_semicolon(trino, open_project):
    project = open_project(trino.entry)
    for _ in range(2):
        assert project.sql("select 7 % 8 as n; -- done").df["n"].tolist() == [7]
    expected = [("START TRANSACTION READ ONLY", "NONE"), ("select 7 % 8 as n", "t1")]
    assert trino.seen == [*expected, ("ROLLBACK", "t1")] * 2


def test_stop_deletes_the_query_and_ends_its_transaction(trino, unguarded, wait_for):
    run = Run()
    with ThreadPoolExecutor() as threads:
        outcome = threads.submit(unguarded(trino.entry).fetch, "select * from endless", run)
        wait_for(lambda: len(trino.seen) == 2)
        run.cancellation.cancel()
        with pytest.raises(Cancelled):
            outcome.result(60)
    assert trino.deleted.wait(60)
    wait_for(lambda: trino.seen[-1] == ("ROLLBACK", "t1"))
