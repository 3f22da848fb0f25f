"""Where a bug is in one file, and where that place moves to through the fix."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from vulnbench_dagster.analysis.languages import grammar_of, parse, text_of, walk
from vulnbench_dagster.corpora.checkout import diff_of

Span = tuple[int, int]
"""The first line and the last."""

_HUNK = re.compile(r"^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@", re.MULTILINE)
_FUNCTIONS = re.compile(r"(method|function|constructor)_(declaration|definition|expression)")
_CLASSES = re.compile(r"(class|interface|enum|record|contract)_(declaration|definition)")
_IMPORT = re.compile(r"(import|using|use|package)\s|from\s+\S+\s+import\s|#include")


@dataclass(frozen=True)
class Hunk:
    old: range
    new: range
    """Line numbers. An empty range starts at the line after the gap."""


@dataclass(frozen=True)
class FileFix:
    before: Path
    after: Path
    old: Sequence[str]
    new: Sequence[str]
    """The lines of each."""

    @cached_property
    def hunks(self) -> list[Hunk]:
        found = _HUNK.findall(diff_of(self.before, self.after, context=0))
        return [Hunk(_range(*numbers[:2]), _range(*numbers[2:])) for numbers in found]

    def changed(self) -> list[tuple[Span, Span]]:
        """Each change to the code, on both sides. A new import is no place of a bug, unless it is all."""
        texts = [(hunk, self._code_in(hunk)) for hunk in self.hunks]
        hunks = [hunk for hunk, code in texts if not all(map(_IMPORT.match, code))]
        return [
            (_span(hunk.old, len(self.old)), _span(hunk.new, len(self.new)))
            for hunk in hunks or [hunk for hunk, code in texts if code]
        ]

    def moved(self, span: Span) -> Span:
        first, last = self._moved(span[0]), self._moved(span[1])
        return min(first[0], last[0]), max(first[1], last[1])

    def _moved(self, line: int) -> Span:
        shift = 0
        for hunk in self.hunks:
            if line in hunk.old:
                code = self.old[line - 1].split()
                added = (number for each in self.hunks for number in each.new)
                same = [number for number in added if code and self.new[number - 1].split() == code]
                # A line that the fix only carried elsewhere is still the place.
                return (same[0], same[0]) if len(same) == 1 else _span(hunk.new, len(self.new))
            if hunk.old.stop <= line:
                shift = hunk.new.stop - hunk.old.stop
        return line + shift, line + shift

    def _code_in(self, hunk: Hunk) -> list[str]:
        lines = [
            *(self.old[number - 1] for number in hunk.old),
            *(self.new[number - 1] for number in hunk.new),
        ]
        return [line.strip() for line in lines if line.strip()]


def functions_in(lines: Sequence[str], path: str) -> list[tuple[str, Span]]:
    """Each named function as `Class.name`, outer ones first. None in a language without a grammar."""
    if not (grammar := grammar_of(path)):
        return []
    found = []
    for node in walk(parse("\n".join(lines), grammar).root_node):
        if _FUNCTIONS.fullmatch(node.type) and (name := node.child_by_field_name("name")):
            owner = node.parent
            while owner and not _CLASSES.fullmatch(owner.type):
                owner = owner.parent
            named = owner.child_by_field_name("name") if owner else None
            span = (node.start_point.row + 1, node.end_point.row + 1)
            found.append((f"{text_of(named) if named else ''}.{text_of(name)}", span))
    return found


def overlaps(one: Span, other: Span) -> bool:
    return one[0] <= other[1] and other[0] <= one[1]


def _range(start: str, count: str) -> range:
    first = int(start) + (count == "0")
    return range(first, first + int(count or 1))


def _span(lines: range, length: int) -> Span:
    """A gap is the two lines around it."""
    first, last = (lines[0], lines[-1]) if lines else (lines.start - 1, lines.start)
    return min(max(first, 1), length), min(last, length)
