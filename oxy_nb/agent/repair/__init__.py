"""What the parser, the schema and the engine can put right or point out in a model's SQL."""
