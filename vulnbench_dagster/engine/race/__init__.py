"""`run --race`: finds the best of many cells for a part of their calls."""
