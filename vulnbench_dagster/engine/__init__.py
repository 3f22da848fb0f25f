"""Takes a cell through its steps: plan, prepare, scan, detect, score. `cells` calls them in that order.

`status` alone says whether a stored result is current, by the hashes of `versions`.
"""
