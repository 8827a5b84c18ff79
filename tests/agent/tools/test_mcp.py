import io
import socket
import subprocess
import sys
import threading
import time
from pathlib import Path

import psutil
import pytest

from oxy_nb.errors import Cancelled
from oxy_nb.run import Call

SERVER = {"crm_server.py": Path(__file__).with_name("crm_server.py").read_text()}
CRM = "tools: [{name: crm, type: mcp, command: [python, crm_server.py]}]"


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def started(root):
    return list(map(int, (root / "pids").read_text().split())) if (root / "pids").exists() else []


def alive(root):
    def runs(pid):
        try:
            return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    return list(filter(runs, started(root)))


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def test_a_stdio_server_answers_gets_only_the_named_keys_and_is_gone_afterwards(
    bench, root, monkeypatch, capfd
):
    monkeypatch.setenv("UNRELATED_KEY", "not-for-the-server")
    # As in a kernel, whose stderr has no file descriptor.
    monkeypatch.setattr(sys, "stderr", io.StringIO())
    agent = """
        tools:
          - name: crm
            type: mcp
            command: [python, crm_server.py]
            env: {REGION: eu, CRM_TOKEN: {env_var: MY_TOKEN}}
    """
    bench.open(agent, SERVER | {".env": "MY_TOKEN=token-123456"})
    calls = [("customer", {"id": id}) for id in (7, 8, "seven")]
    bench.calls_at_once(*calls, ("variables", {}), ("dump", {})).says("Done.")
    bench.ask()
    found, missing, invalid, variables, dump = bench.told
    assert "Zorblatt Ltd" in found
    assert "There is no customer 8." in missing
    assert "not of type 'integer'" in invalid
    assert "REGION=eu" in variables
    assert "CRM_TOKEN=***" in variables
    assert "UNRELATED_KEY" not in variables
    assert len(dump) < 20_000
    assert bench.offered["customer"]["description"] == "Look up a customer's name by id."
    assert len(started(root)) == 1
    assert not alive(root)
    assert "starting up" not in capfd.readouterr().err + sys.stderr.getvalue()


def test_a_server_that_crashes_is_started_again(bench, root, model):
    bench.open(CRM, SERVER)
    model.calls("crash").calls("customer", id=7).says("Done.")
    bench.ask()
    assert "out of memory" in bench.told[0]
    assert "Zorblatt" in bench.told[1]
    assert not alive(root)


def test_a_server_that_hangs_is_timed_out_and_ended_with_its_children(bench, root):
    bench.open(CRM, SERVER, "{tool_timeout: 2}")
    assert "timed out" in bench.call("hang")
    assert len(started(root)) == 2
    eventually(lambda: not alive(root))


def test_stop_ends_a_hanging_server(bench, root, model):
    bench.open(CRM, SERVER)
    model.calls("hang")
    run = bench.project.new_run()

    def stop():
        eventually(lambda: len(started(root)) == 2)
        run.cancellation.cancel()

    threading.Thread(target=stop).start()
    with pytest.raises(Cancelled):
        run.call(Call("main.agent.yml", "Go ahead"))
    eventually(lambda: not alive(root))


def test_no_server_outlives_a_kernel_that_is_killed(bench, root, model):
    bench.open(CRM, SERVER)
    model.calls("hang")
    code = f"import oxy_nb; oxy_nb.Project({str(root)!r}).ask('Go ahead')"
    with subprocess.Popen([sys.executable, "-c", code]) as kernel:
        try:
            eventually(lambda: len(started(root)) == 2)
        finally:
            kernel.kill()
    eventually(lambda: not alive(root))


def test_a_server_that_does_not_start_warns_and_the_other_tools_work(bench):
    agent = """
        tools:
          - {name: crm, type: mcp, command: [python, broken.py]}
          - {name: wiki, type: mcp, url: 'http://127.0.0.1:PORT/mcp?token=abcdef123'}
          - {type: execute_sql}
    """
    # Bound and not listening, so a connection is refused.
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        agent = agent.replace("PORT", str(closed.getsockname()[1]))
        bench.open(agent, {"broken.py": "import no_such_sdk"})
        assert "86" in bench.call("execute_sql", sql="select sum(amount) from orders")
    warnings = "\n".join(bench.answer.warnings)
    assert "main.agent.yml:4: The MCP server `crm` is not available" in warnings
    assert "No module named 'no_such_sdk'" in warnings
    assert "`wiki` is not available" in warnings
    assert "abcdef123" not in warnings + bench.sent


@pytest.fixture
def url(write):
    root, port = write(SERVER), free_port()
    command = [sys.executable, "crm_server.py", str(port)]
    with subprocess.Popen(command, cwd=root, stderr=subprocess.DEVNULL) as server:
        try:
            eventually(lambda: psutil.Process(server.pid).net_connections("tcp"))
            yield f"http://127.0.0.1:{port}/mcp"
        finally:
            server.kill()


def test_http_servers_get_their_keys_keep_their_names_apart_and_can_be_pooled(bench, model, url):
    agent = f"""
        tools:
          - {{name: eu, type: mcp, url: '{url}', key_var: EU_KEY}}
          - {{name: us, type: mcp, url_var: US_URL, headers: {{X-Team: blue}}}}
    """
    bench.open(agent, {".env": f"EU_KEY=key-123456\nUS_URL={url}"})
    calls = ("eu_header", {"name": "authorization"}), ("us_header", {"name": "x-team"})
    bench.calls_at_once(*calls, ("us_dump", {})).says("Done.")
    answer = bench.ask()
    assert bench.told[:2] == ["Bearer key-123456"[::-1], "eulb"]
    assert "of 3,000,000 characters" in bench.told[2]
    assert any("`eu_customer`" in warning for warning in answer.warnings)

    pooled = f"tools: [{{name: crm, type: mcp, url: '{url}'}}]\ntool_routing: {{pool: [crm]}}"
    bench.open(pooled, defaults="{share_with_model: schema}")
    model.calls("search_tools", query="who is client number 7?")
    model.calls("call_tool", name="customer", arguments={"id": 7}).says("Here it is.")
    assert "Zorblatt" in bench.ask().text
    assert list(bench.offered) == ["search_tools", "call_tool"]
    assert bench.told[0].startswith("customer(id: integer)")
    assert "Zorblatt" not in bench.sent
