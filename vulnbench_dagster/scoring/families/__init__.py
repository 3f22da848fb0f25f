"""Scoring families: one file each."""
