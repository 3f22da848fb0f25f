"""Prints what the API returns."""
