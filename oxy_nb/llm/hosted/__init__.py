"""Models behind an HTTP API, through pydantic-ai. Importing these modules takes a second."""
