"""DuckDB and warehouses behind one interface; all SQL is bound, guarded and run here."""
