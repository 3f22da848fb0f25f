"""Pairs from security advisories in the OSV format."""
