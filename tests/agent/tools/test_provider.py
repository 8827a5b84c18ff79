import json

import pytest

AGENT = """
    tools: [{name: web, type: provider, tool: web_search, model: claude}]
    tool_routing: {pool: [web]}
"""


@pytest.fixture
def searched(bench, model):
    """The agent has found `web` and called it; the vendor's reply is next."""
    vendor = f"vendor: anthropic, model_ref: claude-test, key_var: K, api_url: '{model.url}'"
    config = f"models: [{model.config}, {{name: claude, {vendor}}}]"
    bench.open(AGENT, {"config.yml": config, ".env": "K=key-123456"})
    model.calls("search_tools", query="today's news")
    return model.calls("call_tool", name="web", arguments={"query": "copper price"})


def found(handler):
    message = {"id": "m", "type": "message", "role": "assistant", "model": "claude-test"}
    content = [{"type": "text", "text": "Copper is up."}]
    usage = {"input_tokens": 5, "output_tokens": 5}
    handler.respond(json.dumps({**message, "content": content, "usage": usage}))


def test_a_pooled_provider_tool_runs_at_the_vendor_in_one_nested_call(bench, searched):
    searched.then(found).says("It is up.")
    answer = bench.ask("What do our rivals pay for metal?")
    nested = searched.requests[2]
    assert [tool["name"] for tool in nested["tools"]] == ["web_search"]
    assert "copper price" in str(nested["messages"])
    assert "rivals" not in str(nested)
    assert bench.told[-1] == "Copper is up."
    assert answer.usage.model_calls == 4


def test_a_failure_at_the_vendor_is_told_to_the_model(bench, searched):
    error = json.dumps({"type": "error", "error": {"message": "web search is switched off"}})
    searched.then(lambda handler: handler.respond(error, status=400)).says("I cannot search.")
    assert bench.ask().text == "I cannot search."
    assert "switched off" in bench.told[-1]
