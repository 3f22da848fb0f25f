"""Targets made of real fixes: the code of each bug before and after."""
