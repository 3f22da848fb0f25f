"""Tells when two spellings of a path or a route mean the same place."""
