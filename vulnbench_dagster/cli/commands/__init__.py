"""One file a command. Each names its function, or its group of functions, `command`.

`--help` imports them all, so they import what is slow inside their functions.
"""
