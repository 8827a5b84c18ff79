defaults:
  agent: assistant.agent.yml
  tool_routing: {top_k: 3}
databases: []
models:
  - {name: tiny, vendor: local, model_ref: HuggingFaceTB/SmolLM2-1.7B-Instruct}
