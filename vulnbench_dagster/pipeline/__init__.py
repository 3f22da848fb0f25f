"""Plan, scan, detect and score, as plain functions. Dagster's assets each call one."""
