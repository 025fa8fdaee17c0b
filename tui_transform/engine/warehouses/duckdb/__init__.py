"""DuckDB. Its driver is imported at the first statement."""
