"""The Parquet log, which is the record, and the DuckDB database that is published from it."""
