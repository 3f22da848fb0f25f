"""Intervals, paired tests and ensembles: pure functions over the rows that explain a score."""
