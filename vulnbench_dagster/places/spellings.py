"""A place in a file, as people, editors, compilers and code hosts write it."""

import re
from typing import Any
from urllib.parse import unquote

from vulnbench_dagster.places.paths import normalise

_RANGE = r"L?(?P<first>\d+)(?:C\d+|:\d+)?(?:\s*(?:[-\u2013\u2014]|\.\.|to)\s*L?(?P<last>\d+)(?:C\d+|:\d+)?)?"
_LINES = re.compile(rf"(?:lines?\s*)?{_RANGE}", re.IGNORECASE)
_SPELLINGS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        r"(?P<file>.+?)#lines-(?P<first>\d+)(?::(?P<last>\d+))?",
        rf"(?P<file>.+?)[,:]?\s+\(?lines?\s*{_RANGE}\)?",
        rf"(?P<file>.+?)\s*[:#]\s*{_RANGE}:?",
        rf"(?P<file>.+?)\s*\({_RANGE}(?:,\s*\d+)?\)",
        r"(?P<file>.+?):\s*\*",
    )
]
_LINK = re.compile(r"https?://[^/]+/[^/]+/.+?/(?:blob/[^/]+|src/[^/]+(?=/.*#lines-))/([^?#]+)[^#]*(#.*)?")
_WHOLE_FILE = re.compile(r"(?:[A-Za-z]:[\\/]|file:/)?(?:[^:#]*\.\w+|[^\s:#()\[\]]+)")


def is_link(text: str) -> bool:
    """Whether it is a code host's address of a file, and so no route of an app."""
    return bool(_LINK.fullmatch(text))


def file_place(text: str) -> dict[str, Any] | None:
    """Its `file`, `line` and `end_line`, or None when it is no place in a file."""
    if link := _LINK.fullmatch(text):
        text = unquote(link[1]) + (link[2] or "")
    for spelling in _SPELLINGS:
        if (found := spelling.fullmatch(text)) and _WHOLE_FILE.fullmatch(found["file"]):
            return {"file": normalise(found["file"]), **_numbers(found, text)}
    return {"file": normalise(text), "line": None, "end_line": None} if _WHOLE_FILE.fullmatch(text) else None


def parse_place(text: str) -> dict[str, Any]:
    if not (place := file_place(text)):
        raise ValueError(f"{text!r} is not `file`, `file:line` or `file:first-last`")
    return place


def line_range(text: str) -> dict[str, int | None]:
    """The `line` and `end_line` of `40`, `38-42` or `L38-L42`."""
    if not (found := _LINES.fullmatch(text.removesuffix(".0"))):
        raise ValueError(f"{text!r} is not a line number or a range")
    return _numbers(found, text)


def _numbers(found: re.Match[str], text: str) -> dict[str, int | None]:
    first, last = (
        int(digits) if (digits := found.groupdict().get(end)) else None for end in ("first", "last")
    )
    if 0 in (first, last):
        raise ValueError(f"{text!r} names line 0, and lines count from 1")
    if first and last and last < first:
        raise ValueError(f"{text!r} ends before it starts")
    return {"line": first, "end_line": last}
