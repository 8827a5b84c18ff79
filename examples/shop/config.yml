defaults:
  agent: shop.agent.yml
  database: shop
  # The data ends on this day, so "last month" means November 2025.
  today: 2025-12-31

databases:
  - {name: shop, type: duckdb, dataset: data/}

models:
  - {name: default, vendor: local, model_ref: HuggingFaceTB/SmolLM2-1.7B-Instruct}
