"""Searches with a model's pattern. RE2 takes time in proportion to the text, whatever the pattern."""

import time
from collections.abc import Iterable, Iterator

from vulnbench_dagster.core.findings import UnitError
from vulnbench_dagster.core.source import SourceFile

SEARCHED_COLUMNS = 2000
_LINES_AT_ONCE = 100
_LARGEST_PROGRAM = 2000
_MOST_CPU_SECONDS = 20.0


def matching_lines(pattern: str, files: Iterable[SourceFile]) -> Iterator[tuple[str, int, str]]:
    """Each with its file and number. Raises `UnitError` for a pattern that cannot be used."""
    import re2

    options = re2.Options()
    options.log_errors, options.never_capture = False, True
    try:
        compiled = re2.compile(f"(?m){pattern}", options)
    except re2.error as error:
        reason = error.args[0].decode(errors="replace")
        raise UnitError("failed", f"not a pattern of RE2, which has no look-around: {reason}") from None
    if compiled.programsize > _LARGEST_PROGRAM:
        raise UnitError("failed", "the pattern is too large")
    spent = 0.0
    for file in files:
        lines = file.lines
        for start in range(0, len(lines), _LINES_AT_ONCE):
            block = [line[:SEARCHED_COLUMNS] for line in lines[start : start + _LINES_AT_ONCE]]
            began = time.thread_time()
            may_match = "\\A" in pattern or "\\z" in pattern or compiled.search("\n".join(block))
            found = [index for index, line in enumerate(block) if compiled.search(line)] if may_match else []
            if (spent := spent + time.thread_time() - began) > _MOST_CPU_SECONDS:
                raise UnitError("failed", "the pattern is too slow")
            yield from ((file.path, start + index + 1, block[index]) for index in found)
