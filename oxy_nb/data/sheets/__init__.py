"""CSV, Excel and JSON files as people save them, each read once into clean Parquet."""
