"""A small Jupyter front end: it runs cells in a real kernel, keeps their outputs, and clicks."""

import ast
import queue
import time
from dataclasses import dataclass, field

from bs4 import BeautifulSoup
from jupyter_client import KernelManager

WIDGET_VIEW = "application/vnd.jupyter.widget-view+json"
PATIENCE = 120


def soup(html):
    page = BeautifulSoup(html, "html.parser")
    for style in page("style"):
        style.decompose()
    return page


@dataclass
class Cell:
    outputs: list = field(default_factory=list)
    printed: str = ""
    error: dict | None = None
    done: bool = False

    @property
    def page(self):
        return soup("".join(output.get("text/html", "") for output in self.outputs))

    @property
    def text(self):
        return self.page.get_text()

    @property
    def plain(self):
        return "\n".join(filter(None, (output["text/plain"] for output in self.outputs)))

    @property
    def rows(self):
        rows = self.page.select(".oxy-table tbody tr")
        return [[cell.get_text() for cell in row("td")] for row in rows]

    @property
    def badges(self):
        return [badge.get_text() for badge in self.page.select(".oxy-badge")]


class FrontEnd:
    def __init__(self, cwd, kernel_name="python3"):
        self.manager = KernelManager(kernel_name=kernel_name)
        self.manager.start_kernel(cwd=str(cwd))
        self.client = self.manager.client()
        self.client.start_channels()
        self.client.wait_for_ready(PATIENCE)
        self.widgets, self.received = {}, 0
        self._cells, self._displays = {}, {}

    def close(self):
        self.client.stop_channels()
        self.manager.shutdown_kernel(now=True)

    def start(self, code, cell_id=None, deleted=()):
        metadata = {"cellId": cell_id, "deletedCells": list(deleted)} if cell_id else {}
        content = {"code": code, "silent": False, "allow_stdin": False, "stop_on_error": False}
        return self._send("execute_request", content, metadata)

    def run(self, code, cell_id=None, deleted=(), fails=False):
        cell = self.start(code, cell_id, deleted)
        self.wait(lambda: cell.done)
        assert bool(cell.error) == fails, cell.error and "\n".join(cell.error["traceback"])
        return cell

    def value(self, expression):
        return ast.literal_eval(self.run(f"print(repr({expression}))").printed)

    def complete(self, code):
        reply = self.client.complete(code, reply=True, timeout=PATIENCE)["content"]
        return [code[: reply["cursor_start"]] + match for match in reply["matches"]]

    def controls(self, cell):
        """The ids and states of the cell's widgets, in the order in which they are shown."""

        def walk(model_id):
            if state := self.widgets.get(model_id):
                yield model_id, state
                for child in state.get("children", []):
                    yield from walk(child.removeprefix("IPY_MODEL_"))

        roots = [o[WIDGET_VIEW]["model_id"] for o in cell.outputs if WIDGET_VIEW in o]
        return [widget for root in roots for widget in walk(root)]

    def labels(self, cell):
        return [
            state["description"] for _, state in self.controls(cell) if state.get("description")
        ]

    def panel(self, cell):
        states = [state for _, state in self.controls(cell)]
        return soup("".join(s["value"] for s in states if s["_model_name"] == "HTMLModel"))

    def find(self, cell, label, nth=0):
        return [w for w in self.controls(cell) if w[1].get("description") == label][nth]

    def click(self, cell, label, nth=0):
        self._tell(self.find(cell, label, nth)[0], method="custom", content={"event": "click"})

    def type(self, cell, label, text):
        self._tell(self.find(cell, label)[0], method="update", state={"value": text})

    def pick(self, cell, label, option):
        model_id, state = self.find(cell, label)
        self._tell(
            model_id, method="update", state={"index": state["_options_labels"].index(option)}
        )

    def wait(self, condition):
        deadline = time.monotonic() + PATIENCE
        while not condition():
            assert time.monotonic() < deadline, "waited in vain"
            try:
                self._receive(self.client.get_iopub_msg(timeout=0.05))
            except queue.Empty:
                continue

    def _tell(self, model_id, **data):
        handling = self._send("comm_msg", {"comm_id": model_id, "data": data})
        self.wait(lambda: handling.done)
        assert not handling.error, "\n".join(handling.error["traceback"])

    def _send(self, kind, content, metadata=None):
        message = self.client.session.msg(kind, content, metadata=metadata)
        self.client.shell_channel.send(message)
        return self._cells.setdefault(message["header"]["msg_id"], Cell())

    def _receive(self, message):
        cell = self._cells.get(message["parent_header"].get("msg_id"), Cell())
        content = message["content"]
        self.received += len(str(content))
        match message["msg_type"]:
            case "display_data" | "execute_result":
                cell.outputs.append(content["data"])
                self._displays[content.get("transient", {}).get("display_id")] = content["data"]
            case "update_display_data":
                self._displays[content["transient"]["display_id"]].update(content["data"])
            case "stream":
                cell.printed += content["text"]
            case "error":
                cell.error = content
            case "status":
                cell.done = content["execution_state"] == "idle"
            case "comm_open" | "comm_msg":
                state = content["data"].get("state", {})
                self.widgets.setdefault(content["comm_id"], {}).update(state)
            case "comm_close":
                del self.widgets[content["comm_id"]]
