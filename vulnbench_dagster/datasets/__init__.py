"""Builds audit data sets: scrape reports, curate them, and check out the audited code."""
