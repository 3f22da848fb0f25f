"""Stored results, shaped for people and for other programs."""
