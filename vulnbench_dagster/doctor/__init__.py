"""Finds what would stop a run, and how to mend it."""
