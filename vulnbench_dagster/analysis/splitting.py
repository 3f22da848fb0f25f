"""Splits a long file into overlapping parts, between its definitions where it can."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate

from vulnbench_dagster.analysis.languages import grammar_of, parse
from vulnbench_dagster.core.source import SourceFile

_OVERLAP = 10
"""A part repeats up to a tenth of the cap from the end of the one before."""
_NO_BOUNDARY = 1_000_000
_LONGEST_CHARACTER = 4


def parts_of(file: SourceFile, cap: int) -> list[SourceFile]:
    """Each holds at most `cap` bytes, under the file's own line numbers. A file that fits is its one part."""
    if len(file.text.encode()) <= cap:
        return [file]
    rows = list(_rows(file, cap))
    by_line = _depths(file)
    depths = [by_line.get(number, _NO_BOUNDARY) for number, _ in rows]
    return [
        SourceFile(file.path, "".join(text for _, text in rows[start:end]), first_line=rows[start][0])
        for start, end in _spans([len(text.encode()) for _, text in rows], depths, cap)
    ]


def _spans(sizes: Sequence[int], depths: Sequence[int], cap: int) -> Iterator[tuple[int, int]]:
    offsets = [0, *accumulate(sizes)]
    start = end = 0
    while True:
        limit = max(bisect_right(offsets, offsets[start] + cap) - 1, end + 1)
        if limit >= len(sizes):
            yield start, len(sizes)
            return
        earliest = min(max(bisect_left(offsets, offsets[start] + cap // 2), end + 1), limit)
        end = min(range(limit, earliest - 1, -1), key=depths.__getitem__)
        yield start, end
        # The overlap gives way where the next row would not fit beside it.
        shared = bisect_left(offsets, max(offsets[end] - cap // _OVERLAP, offsets[end + 1] - cap))
        start = min(range(shared, end), key=depths.__getitem__, default=end)


def _rows(file: SourceFile, cap: int) -> Iterator[tuple[int, str]]:
    """The lines. One that is longer than a part, as in minified code, comes in several rows."""
    step = max(cap // _OVERLAP // _LONGEST_CHARACTER, 1)
    for number, line in file.numbered:
        text = f"{line}\n"
        if len(text.encode()) <= cap:
            yield number, text
        else:
            yield from ((number, text[start : start + step]) for start in range(0, len(text), step))


def _depths(file: SourceFile) -> dict[int, int]:
    """How deeply nested the construct is that starts on each line. Without a grammar, its indentation."""
    if not (grammar := grammar_of(file.path)):
        return {
            number: 2 * (len(line) - len(code)) + (code.startswith(("}", ")", "]", "</")) or code == "end")
            for number, line in file.numbered
            if (code := line.lstrip())
        }
    depths: dict[int, int] = {}
    level, depth = [parse(file.text, grammar).root_node], 0
    while level:
        for node in level:
            depths.setdefault(file.first_line + node.start_point.row, depth)
        spanning = (node for node in level if node.end_point.row > node.start_point.row)
        level, depth = [child for node in spanning for child in node.named_children], depth + 1
    return depths
