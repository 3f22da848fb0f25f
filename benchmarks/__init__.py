"""Speed and memory goals. Each module with a `measure()` function gives some ratios."""
