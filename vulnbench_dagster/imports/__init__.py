"""Stores and scores the reports that other tools wrote."""
