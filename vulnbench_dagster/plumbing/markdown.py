"""Markdown in which users' and models' text stays text."""

import re
from collections.abc import Collection, Iterable, Sequence

from vulnbench_dagster.plumbing.printable import printable

# An underscore inside a word is never markup, and project ids are full of them.
_MARKUP = re.compile(r"[\\`*\[\]<>|&~#$]|(?<![^\W_])_|_(?![^\W_])")


def text(value: object) -> str:
    """On one line, so that it can stand in a cell, an item or a heading."""
    return _MARKUP.sub(r"\\\g<0>", printable(" ".join(str(value).split())))


def table(columns: Sequence[str], rows: Iterable[Sequence[object]], right: Collection[str] = ()) -> str:
    """`right` names the columns of numbers."""
    rule = ["---:" if name in right else "---" for name in columns]
    lines = [map(text, columns), rule, *(map(text, row) for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)
