"""One wrapper for every provider: replies in a schema, retries, limits, the journal and cost."""
