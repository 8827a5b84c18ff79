defaults:
  agent: tpch.agent.yml
  database: tpch

databases:
  # TRINO_URL is like trino://analyst@localhost:8080/tpch/sf1
  - {name: tpch, type: sqlalchemy, url_var: TRINO_URL}

models:
  - {name: default, vendor: local, model_ref: HuggingFaceTB/SmolLM2-1.7B-Instruct}
