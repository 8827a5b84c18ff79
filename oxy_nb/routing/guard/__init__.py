"""What a question must satisfy before a query runs as verified."""
