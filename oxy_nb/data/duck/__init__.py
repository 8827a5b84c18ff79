"""DuckDB: a folder of data files, a database file, and frames."""
