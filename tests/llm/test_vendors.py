"""Each vendor's real client, against a server on loopback that speaks its wire format."""

import json
from dataclasses import replace

import pytest

from oxy_nb.config.embedding import EmbeddingConfig
from oxy_nb.errors import ModelError, ProjectError, Unsupported
from oxy_nb.events import TextStreamed
from oxy_nb.llm.messages import ToolResult, UserMessage
from oxy_nb.llm.vendors import hosted_alternative

KEY = "sk-test-0123456789"
SSE = "text/event-stream"

pytestmark = pytest.mark.filterwarnings("error:Sampling parameters")


@pytest.fixture
def hosted(caller, model, monkeypatch):
    monkeypatch.setenv("THE_KEY", KEY)

    def hosted(vendor, model_ref, more="", url=model.url):
        entry = f"name: m, vendor: {vendor}, model_ref: {model_ref}, key_var: THE_KEY"
        return caller(f"{{{entry}, api_url: '{url}', {more}}}")

    return hosted


def events(*bodies):
    return "".join(f"event: {b.get('type', 'message')}\ndata: {json.dumps(b)}\n\n" for b in bodies)


def anthropic_stream(*blocks):
    usage = {"input_tokens": 1000, "output_tokens": 0}
    message = {"id": "m", "role": "assistant", "model": "claude-haiku-4-5", "content": []}
    stream = [{"type": "message_start", "message": {**message, "type": "message", "usage": usage}}]
    for index, (block, *deltas) in enumerate(blocks):
        stream.append({"type": "content_block_start", "index": index, "content_block": block})
        stream += [{"type": "content_block_delta", "index": index, "delta": d} for d in deltas]
        stream.append({"type": "content_block_stop", "index": index})
    end = {"delta": {"stop_reason": "end_turn"}, "usage": {"output_tokens": 100}}
    return events(*stream, {"type": "message_delta", **end}, {"type": "message_stop"})


def gemini(*parts, finish="STOP"):
    candidate = {"content": {"role": "model", "parts": list(parts)}, "finishReason": finish}
    usage = {"promptTokenCount": 100, "candidatesTokenCount": 10, "totalTokenCount": 110}
    return {"candidates": [candidate], "usageMetadata": usage, "modelVersion": "gemini-3.8-flash"}


def gemini_stream(*bodies):
    return "".join(f"data: {json.dumps(body)}\n\n" for body in bodies)


def converse(chat, **options):
    call = chat.chat(tools=True, stream=True, **options)
    assert [(c.name, c.arguments) for c in call.calls] == [("execute_sql", {"sql": "select 7"})]
    messages = UserMessage("How many?"), call, ToolResult(call.calls[0], "7")
    assert chat.chat(*messages, tools=True, stream=True, **options).text == "There are seven."
    assert "".join(event.text for event in chat.seen(TextStreamed)) == "There are seven."


def test_openai_calls_a_tool_streams_and_is_priced(hosted, model, monkeypatch):
    monkeypatch.setenv("TEAM", "team-number-9")
    chat = hosted("openai", "gpt-4o-mini", "headers: {X-App: ours, X-Team: {env_var: TEAM}}")
    model.queries("select 7").says("There are seven.")
    converse(chat)
    path, headers = model.envelopes[0]
    assert path == "/v1/chat/completions"
    assert headers["Authorization"] == f"Bearer {KEY}"
    assert (headers["X-App"], headers["X-Team"]) == ("ours", "team-number-9")
    sent = model.requests[1]
    assert [m["role"] for m in sent["messages"]] == ["system", "user", "assistant", "tool"]
    assert sent["temperature"] == 0
    assert (chat.run.usage.model_calls, chat.run.usage.tokens) == (2, 220)
    assert chat.run.usage.cost == pytest.approx(2 * (100 * 0.15 + 10 * 0.6) / 1e6)
    assert "Be brief." in chat.run.steps[0].input


def test_an_unknown_price_is_none(hosted, model):
    chat = hosted("openai", "home-grown")
    model.says("Hello")
    chat.chat()
    assert (chat.run.usage.tokens, chat.run.usage.cost) == (110, None)


def test_a_reasoning_model_gets_its_effort_and_no_temperature(hosted, model):
    model.says("Hello").says("Hello")
    chat = hosted("openai", "gpt-6.1-terra")
    chat.chat(effort="high")
    chat.chat(max_tokens=10)
    assert model.requests[0]["reasoning_effort"] == "high"
    assert not {"temperature", "max_tokens"} & {*model.requests[0], *model.requests[1]}


def test_azure_is_reached_by_deployment_and_version(hosted, model):
    azure = "azure_deployment_id: prod, azure_api_version: 2024-10-21"
    model.queries("select 7").says("There are seven.")
    converse(hosted("openai", "gpt-4o", azure, model.url.removesuffix("v1")))
    path, headers = model.envelopes[0]
    assert path == "/openai/deployments/prod/chat/completions?api-version=2024-10-21"
    assert headers["api-key"] == KEY


def test_anthropic_gets_its_thinking_back_with_a_tool_result(hosted, model):
    thinking = (
        {"type": "thinking", "thinking": "", "signature": ""},
        {"type": "thinking_delta", "thinking": "Count them."},
        {"type": "signature_delta", "signature": "signed"},
    )
    call = (
        {"type": "tool_use", "id": "toolu_1", "name": "execute_sql", "input": {}},
        {"type": "input_json_delta", "partial_json": '{"sql": "sel'},
        {"type": "input_json_delta", "partial_json": 'ect 7"}'},
    )
    text = [{"type": "text_delta", "text": piece} for piece in ("There a", "re seven.")]
    model.responds(anthropic_stream(thinking, call), SSE)
    model.responds(anthropic_stream(({"type": "text", "text": ""}, *text)), SSE)
    chat = hosted("anthropic", "claude-haiku-4-5", "headers: {X-App: ours}")
    converse(chat, effort="low")
    path, headers = model.envelopes[0]
    assert path.startswith("/v1/messages")
    assert KEY in (headers["x-api-key"] or headers["Authorization"])
    assert headers["X-App"] == "ours"
    assert model.requests[0]["thinking"]["type"] == "enabled"
    assert model.requests[1]["messages"][1]["content"][0]["signature"] == "signed"
    assert chat.run.usage.cost == pytest.approx(2 * (1000 * 1 + 100 * 5) / 1e6)


def test_google_calls_a_tool_and_streams(hosted, model):
    call = {"functionCall": {"name": "execute_sql", "args": {"sql": "select 7"}}}
    model.responds(gemini_stream(gemini(call)), SSE)
    pieces = gemini({"text": "There a"}, finish=None), gemini({"text": "re seven."})
    model.responds(gemini_stream(*pieces), SSE)
    chat = hosted("google", "gemini-3.8-flash", "headers: {X-App: ours}", f"{model.url}beta")
    converse(chat)
    path, headers = model.envelopes[0]
    assert path.startswith("/v1beta/models/gemini-3.8-flash:streamGenerateContent")
    assert (headers["x-goog-api-key"], headers["X-App"]) == (KEY, "ours")
    assert "functionResponse" in model.requests[1]["contents"][2]["parts"][0]
    assert chat.run.usage.cost > 0


def test_google_at_the_address_that_oxy_uses_speaks_chat_completions(hosted, model):
    model.says("Hello")
    assert hosted("google", "gemini-3.8-flash", url=f"{model.url}beta/openai").chat().text
    assert model.envelopes[0][0] == "/v1beta/openai/chat/completions"


@pytest.mark.parametrize("vendor", ["anthropic", "google"])
def test_a_stream_that_stops_halfway_is_no_reply(hosted, model, vendor, quick_retries):
    text = {"type": "text", "text": ""}, {"type": "text_delta", "text": "There a"}
    half = {
        "anthropic": anthropic_stream(text).partition("event: content_block_stop")[0],
        "google": gemini_stream(gemini({"text": "There a"}, finish=None)),
    }
    for _ in range(4):
        model.responds(half[vendor], SSE)
    with pytest.raises(ModelError, match="dropped the connection"):
        hosted(vendor, "some-model").chat(stream=True)


@pytest.mark.parametrize("vendor", ["openai", "anthropic", "google"])
def test_each_vendor_is_tried_four_times_in_all(hosted, model, vendor, quick_retries):
    for _ in range(6):
        model.responds({"error": {"message": "Busy", "code": 503}}, status=503)
    with pytest.raises(ModelError, match=r"HTTP 503: Busy \(tried 4 times\)"):
        hosted(vendor, "some-model").chat()
    assert len(model.requests) == 4


def test_vendor_and_model_ref_take_the_usual_variables(caller, model, write):
    write({".env": f"OPENAI_API_KEY={KEY}\nOPENAI_BASE_URL={model.url}\n"})
    model.says("Hello")
    caller().chat(model="openai:ft:gpt-4o:ours")
    assert model.requests[0]["model"] == "ft:gpt-4o:ours"
    assert model.envelopes[0][1]["Authorization"] == f"Bearer {KEY}"


def test_the_model_of_the_run_wins(caller, model):
    chat = caller(model.config)
    assert chat.models.resolve(None, chat.run).name == "scripted"
    assert chat.models.resolve("scripted", replace(chat.run, model="local")).vendor == "local"


def test_the_usual_key_is_not_sent_to_another_server(caller, model, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    model.says("Hello")
    caller(f"{{name: m, vendor: openai, model_ref: m, api_url: '{model.url}'}}").chat()
    assert KEY not in str(model.envelopes[0][1])


@pytest.mark.parametrize(
    ("entry", "name", "message"),
    [
        ("", "anthropic:claude", "ANTHROPIC_API_KEY"),
        ("", "google:gemini", "GEMINI_API_KEY"),
        ("vendor: openai, key_var: UNSET_KEY", "quick", "UNSET_KEY"),
        ("vendor: ollama", "quack", "Did you mean `quick`"),
        ("vendor: bedrock", "quick", "config.yml:2: .*bedrock"),
        ("vendor: ollama, api_url: 'localhost:1/v1'", "quick", "must look like"),
        ("vendor: openai, azure_deployment_id: d", "quick", "azure_api_version"),
        ("vendor: ollama, api_key: “abc”", "quick", "outside ASCII"),
        ('vendor: ollama, headers: {A: "b\\r\\nC: d"}', "quick", "line break"),
    ],
)
def test_a_model_that_cannot_be_called_says_why(caller, entry, name, message):
    chat = caller(entry and f"{{name: quick, model_ref: m, {entry}}}")
    with pytest.raises(ProjectError, match=message):
        chat.models.check(name, chat.run)


def test_the_line_before_a_download_names_the_vendor_whose_key_is_set(files, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
    assert "`%oxy model anthropic:claude" in hosted_alternative(files.secrets)


def test_a_provider_tool_runs_at_the_vendor(hosted, model):
    text = {"type": "output_text", "text": "It rains.", "annotations": []}
    message = {"type": "message", "id": "m", "role": "assistant", "content": [text]}
    response = {"id": "r", "created_at": 1, "model": "gpt-4o", "status": "completed"}
    model.responds({**response, "object": "response", "output": [message]})
    chat = hosted("openai", "gpt-4o")
    assert chat.models.provider_tool(None, "web_search", "Weather?", chat.run) == "It rains."
    assert model.envelopes[0][0] == "/v1/responses"
    assert model.requests[0]["tools"][0]["type"] == "web_search"
    assert model.requests[0]["store"] is False
    assert chat.run.usage.model_calls == 1


@pytest.mark.parametrize(("vendor", "tool"), [("ollama", "web_search"), ("openai", "web_serch")])
def test_a_provider_tool_that_the_model_lacks_is_refused(hosted, vendor, tool):
    chat = hosted(vendor, "some-model")
    with pytest.raises(Unsupported, match="web_search"):
        chat.models.provider_tool(None, tool, "Weather?", chat.run)


def test_embeddings_come_in_batches_and_in_order(caller, model, quick_retries):
    def reversed_vectors(handler):
        data = [{"index": i, "embedding": [int(t)]} for i, t in enumerate(handler.body["input"])]
        handler.respond(json.dumps({"data": data[::-1]}))

    model.then(reversed_vectors).responds("", status=429).then(reversed_vectors)
    config = EmbeddingConfig(embed_model="e", api_url=model.url, api_key=KEY, n_dims=1)
    chat = caller()
    vectors = chat.models.embed(config, [str(n) for n in range(100)], chat.run)
    assert vectors == [[n] for n in range(100)]
    assert model.requests[0]["dimensions"] == 1
