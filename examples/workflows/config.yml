defaults: {database: rentals}

databases:
  - {name: rentals, type: duckdb, dataset: data/}

models:
  - {name: default, vendor: local, model_ref: HuggingFaceTB/SmolLM2-1.7B-Instruct}
