"""Control and data flow within each function, for every language that has a grammar.

The grammars name like things alike, so one set of node types serves them all.
"""
