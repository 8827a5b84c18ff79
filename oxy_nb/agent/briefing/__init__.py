"""What a model is told about a database, beyond what its template printed."""
