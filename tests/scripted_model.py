"""An OpenAI-compatible server on loopback that gives the replies that a test has queued."""

import json
import threading
from collections import deque
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest


class ScriptedModel:
    def __init__(self):
        self.requests = []
        # The path and headers of each request.
        self.envelopes = []
        self.replies = deque()
        self.server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self.server.script = self
        self.url = f"http://127.0.0.1:{self.server.server_port}/v1"
        threading.Thread(target=self.server.serve_forever, args=[0.02], daemon=True).start()

    @property
    def config(self):
        """An entry for `models`, on one line."""
        return (
            "{name: scripted, vendor: ollama, model_ref: scripted, api_key: none, "
            f"api_url: '{self.url}'}}"
        )

    def says(self, text):
        return self.then({"content": text})

    def calls(self, tool, /, **arguments):
        function = {"name": tool, "arguments": json.dumps(arguments)}
        call = {"index": 0, "id": f"call_{len(self.replies)}", "type": "function"}
        return self.then({"tool_calls": [{**call, "function": function}]})

    def queries(self, sql):
        return self.calls("execute_sql", sql=sql)

    def responds(self, body, content_type="application/json", status=200, **headers):
        """Queue a raw response: text, or anything else as JSON."""
        text = body if isinstance(body, str) else json.dumps(body)
        return self.then(lambda handler: handler.respond(text, content_type, status, **headers))

    def then(self, reply):
        """Queue a message, or a function of the HTTP handler that writes the response itself."""
        self.replies.append(reply)
        return self

    def stop(self):
        self.server.shutdown()
        self.server.server_close()


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *args):
        pass

    def do_POST(self):
        script = self.server.script
        self.body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        script.requests.append(self.body)
        script.envelopes.append((self.path, self.headers))
        if not script.replies:
            self.respond(json.dumps({"error": {"message": "no reply is queued"}}), status=400)
        elif callable(reply := script.replies.popleft()):
            reply(self)
        else:
            self.reply(reply)

    def reply(self, message):
        message = {"role": "assistant", **message}
        choice = {"index": 0, "finish_reason": "tool_calls" if "tool_calls" in message else "stop"}
        usage = {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110}
        base = {"id": "reply", "created": 1, "model": self.body["model"], "usage": usage}
        if self.body.get("stream"):
            choices = [{**choice, "delta": message}]
            chunk = {**base, "object": "chat.completion.chunk", "choices": choices}
            self.respond(f"data: {json.dumps(chunk)}\n\ndata: [DONE]\n\n", "text/event-stream")
        else:
            choices = [{**choice, "message": message}]
            self.respond(json.dumps({**base, "object": "chat.completion", "choices": choices}))

    def respond(self, text, content_type="application/json", status=200, **headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name.replace("_", "-"), value)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(text.encode())))
        self.end_headers()
        self.wfile.write(text.encode())


@pytest.fixture
def model():
    scripted = ScriptedModel()
    yield scripted
    scripted.stop()
