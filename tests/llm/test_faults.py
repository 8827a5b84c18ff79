"""Servers that are simple, busy, slow or broken."""

import asyncio
import json
import threading

import pytest

from oxy_nb.errors import Cancelled, ModelError
from oxy_nb.events import Progress, TextStreamed
from oxy_nb.llm import background
from oxy_nb.llm.messages import ToolResult, UserMessage
from oxy_nb.run import Run

KEY = "sk-test-0123456789"
SSE = "text/event-stream"

pytestmark = pytest.mark.usefixtures("quick_retries")


@pytest.fixture
def chat(caller, model):
    return caller(model.config.replace("none", KEY))


@pytest.fixture
def stall():
    """A reply that never comes. `stall.reached` is set when the server has the request."""

    def stall(handler):
        stall.reached.set()
        released.wait(30)

    released, stall.reached = threading.Event(), threading.Event()
    yield stall
    released.set()


def chunks(*texts, end="data: [DONE]\n\n"):
    bodies = ({"choices": [{"delta": {"content": text}}]} for text in texts)
    return "".join(f"data: {json.dumps(body)}\n\n" for body in bodies) + end


def in_view(chat):
    text = ""
    for event in chat.seen(TextStreamed):
        text = event.text if event.restart else text + event.text
    return text


@pytest.mark.parametrize("stream", [False, True])
def test_the_barest_completion_is_understood(chat, model, stream):
    call = {"function": {"name": "execute_sql", "arguments": {"sql": "select 1"}}}
    model.responds({"choices": [{"message": {"content": "Hi", "tool_calls": [call, call]}}]})
    reply = chat.chat(tools=True, stream=stream)
    assert reply.text == "Hi"
    assert [call.arguments for call in reply.calls] == [{"sql": "select 1"}] * 2
    assert len({call.id for call in reply.calls}) == 2
    assert (chat.run.usage.model_calls, chat.run.usage.cost) == (1, None)


@pytest.mark.parametrize("content_type", [SSE, "text/plain"])
def test_the_barest_stream_is_understood(chat, model, content_type):
    model.responds(chunks("One ", "two ", "three"), content_type)
    assert chat.chat(stream=True).text == "One two three"
    assert [event.text for event in chat.seen(TextStreamed)] == ["One ", "two ", "three"]


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("content", ["", None])
def test_an_empty_reply_is_a_reply(chat, model, content, stream):
    model.says(content)
    assert chat.chat(stream=stream).text == ""


def test_arguments_that_are_no_json_reach_the_agent_and_go_back_as_json(chat, model):
    function = {"name": "execute_sql", "arguments": '{"sql": "sel'}
    model.then({"tool_calls": [{"index": 0, "id": "a", "type": "function", "function": function}]})
    model.says("Sorry")
    reply = chat.chat(tools=True)
    assert reply.calls[0].arguments == '{"sql": "sel'
    chat.chat(UserMessage("How many?"), reply, ToolResult(reply.calls[0], "No JSON", failed=True))
    json.loads(model.requests[1]["messages"][2]["tool_calls"][0]["function"]["arguments"])


def test_a_setting_that_the_server_rejects_is_left_out_from_then_on(chat, model):
    model.responds({"error": {"message": '"smol" does not support thinking'}}, status=400)
    model.says("One").says("Two")
    assert [chat.chat(effort="low").text for _ in range(2)] == ["One", "Two"]
    assert ["reasoning_effort" in request for request in model.requests] == [True, False, False]
    assert "takes no `reasoning`" in chat.run.warnings[0]


def test_a_busy_server_is_given_the_pause_that_it_asks_for(chat, model):
    model.responds("", status=429, Retry_After="1").responds("", status=500).says("Hello")
    assert chat.chat().text == "Hello"
    assert any("HTTP 429. Trying again in 1.0 s" in event.text for event in chat.seen(Progress))
    assert chat.run.usage.model_calls == 1


def test_a_long_pause_is_not_waited_for(chat, model):
    model.responds("", status=429, Retry_After="3600")
    with pytest.raises(ModelError, match="wait of 3600 s"):
        chat.chat()


def test_a_rejected_key_is_not_retried_and_is_not_shown(chat, model):
    model.responds({"error": {"message": f"{'x' * 285} {KEY} is wrong"}}, status=401)
    with pytest.raises(ModelError, match="HTTP 401") as raised:
        chat.chat()
    assert "sk-test" not in f"{raised.value} {chat.events}"
    assert raised.value.__context__ is None
    assert len(model.requests) == 1


def test_a_key_that_streams_in_pieces_is_not_shown(chat, model):
    model.responds(chunks("It is ", KEY[:7], KEY[7:], " indeed"), SSE)
    chat.chat(stream=True)
    assert in_view(chat) == "It is *** indeed"
    assert "sk-test" not in str(chat.events)


def test_a_stream_that_drops_is_taken_back_and_asked_again(chat, model):
    model.responds(chunks("The total is 1", end=""), SSE).says("It is 12.")
    assert chat.chat(stream=True).text == in_view(chat) == "It is 12."


def test_a_stream_that_always_drops_is_an_error(chat, model):
    for _ in range(4):
        model.responds(chunks("The total is 1", end=""), SSE)
    with pytest.raises(ModelError, match="dropped the connection"):
        chat.chat(stream=True)
    assert in_view(chat) == ""
    assert "dropped" in chat.run.steps[0].error


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize(
    ("body", "content_type"),
    [
        ("<html>Sign in</html>", "text/html"),
        ("", "application/json"),
        ("[1, 2]", "application/json"),
        ('{"choices": []}', "application/json"),
        ('{"choices": [{"message": {"content": 5}}]}', "application/json"),
        ("data: {oops\n\ndata: [DONE]\n\n", SSE),
        ("data: 5\n\ndata: [DONE]\n\n", SSE),
        ("data: {}\n\ndata: [DONE]\n\n", SSE),
    ],
)
def test_rubbish_is_a_clear_error(chat, model, body, content_type, stream):
    model.responds(body, content_type)
    with pytest.raises(ModelError, match=r"Model `scripted` at 127.0.0.1:\d+ sent .*`api_url`"):
        chat.chat(stream=stream)


def test_a_server_that_is_down_is_named(chat, model):
    model.stop()
    with pytest.raises(ModelError, match=r"127.0.0.1:\d+ cannot be reached"):
        chat.chat()


def test_a_server_that_stalls_times_out(caller, model, stall):
    model.then(stall).then(stall)
    with pytest.raises(ModelError, match=r"within 0.2 s \(tried 2 times\).*model_timeout"):
        caller(model.config, "model_timeout: 0.2").chat()


def test_stop_ends_a_call_and_the_next_one_works(chat, model, stall):
    model.then(stall).says("Hello")
    cancel = chat.run.cancellation.cancel
    threading.Thread(target=lambda: stall.reached.wait(30) and cancel()).start()
    with pytest.raises(Cancelled):
        chat.chat(stream=True)
    chat.run = Run(recording=False)
    assert chat.chat().text == "Hello"


def test_a_call_works_inside_a_running_event_loop(chat, model):
    async def cell():
        return chat.chat().text

    model.says("Hello")
    assert asyncio.run(cell()) == "Hello"


def test_a_coroutine_that_times_out_is_cancelled():
    ended = threading.Event()

    async def endless():
        try:
            await asyncio.Event().wait()
        finally:
            ended.set()

    with pytest.raises(TimeoutError):
        background.wait(endless(), Run(), timeout=0.3)
    assert ended.wait(10)
