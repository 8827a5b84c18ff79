"""Embedders and the index, for routes, tools, documents, schemas and stored values."""
