"""Finds a line again after the code around it has moved, and notices when its own code has changed.

A line's anchor is a hash of the line, of those that continue it, and of the lines that lead up to it in
its function. Blank lines, comments and indentation do not count. It holds no source.
"""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path, PurePosixPath

from vulnbench_dagster.core.findings import UnitError
from vulnbench_dagster.core.fingerprint import fingerprint
from vulnbench_dagster.core.source import read_source
from vulnbench_dagster.corpora.tree import list_files

NO_CODE = "no code"
_LINES_AROUND = 10
_REMARK = re.compile(r"\s*($|#(\s|$)|//|/\*|\*(\s|/|$))")
_FUNCTION = re.compile(r"\b(def|function|func|fn|fun|sub|public|private|protected)\b")


class Code:
    """A source tree, each file as it was when it was first read."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._lines: dict[str, list[str]] = {}
        self._anchors: dict[str, list[str]] = {}

    def lines(self, file: str) -> list[str]:
        """Empty for a file that cannot be read."""
        if file not in self._lines:
            self._lines[file] = []
            with suppress(UnitError, ValueError):
                self._lines[file] = read_source(self.root, file).lines
        return self._lines[file]

    def anchor(self, file: str, line: int) -> str:
        """Line 0 is the file as a whole."""
        anchors = self._anchors_of(file)
        return anchors[line] if line < len(anchors) else NO_CODE

    def find(self, file: str, line: int, anchor: str) -> tuple[str, int] | None:
        """Where the code is now: in its file or, when that is gone, in the only namesake that has it."""
        if self.anchor(file, line) == anchor:
            return file, line
        name = PurePosixPath(file).name
        files = (
            [file] if self.lines(file) else [each for each in self._files if PurePosixPath(each).name == name]
        )
        found = [
            (each, self._anchors_of(each).index(anchor)) for each in files if anchor in self._anchors_of(each)
        ]
        return found[0] if len(found) == 1 else None

    @cached_property
    def _files(self) -> list[str]:
        return list_files(self.root)

    def _anchors_of(self, file: str) -> list[str]:
        if file not in self._anchors:
            self._anchors[file] = _anchors(lines) if (lines := self.lines(file)) else []
        return self._anchors[file]


def _anchors(lines: Sequence[str]) -> list[str]:
    """By line number. Copies of one passage are told apart by their order, while their number stays."""
    code = [(len(line) - len(line.lstrip()), line.strip()) for line in lines if not _REMARK.match(line)]
    hashes, position = [fingerprint([text for _, text in code], length=10)], 0
    for line in lines:
        is_code = not _REMARK.match(line)
        hashes.append(fingerprint(_passage(code, position) if is_code else line.strip(), length=10))
        position += is_code
    copies, seen = Counter(hashes), Counter[str]()
    anchors = []
    for each in hashes:
        seen[each] += 1
        anchors.append(each if copies[each] == 1 else f"{each} {seen[each]}/{copies[each]}")
    return anchors


def _passage(code: Sequence[tuple[int, str]], position: int) -> list[str]:
    first = last = position
    depth = outermost = code[position][0]
    while outermost and first > max(position - _LINES_AROUND, 0):
        first -= 1
        if code[first][0] < outermost:
            outermost = 0 if _FUNCTION.search(code[first][1]) else code[first][0]
    while last + 1 < min(len(code), position + _LINES_AROUND) and code[last + 1][0] > depth:
        last += 1
    return [str(position - first), *(text for _, text in code[first : last + 1])]
