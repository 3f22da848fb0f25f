"""Recognises the scripts that a web app serves and did not write by hand, such as its copy of jQuery."""

import re
from contextlib import suppress
from pathlib import Path

from vulnbench_dagster.core.findings import UnitError
from vulnbench_dagster.core.source import language_of, read_source

_MINIFIED_NAME = re.compile(r"[.-]min\.[cm]?js$", re.IGNORECASE)
_SERVED = re.compile(
    r"(^|/)(static|public|assets|www|wwwroot|webapp|js|scripts|libs|vendors?|third[_-]?party)/", re.IGNORECASE
)
_FIRST_COMMENT = re.compile(r"\s*(/\*.*?\*/)", re.DOTALL)
# A release's banner is marked to outlive minifiers, and has a version and terms. A licence header has less.
_BANNER = [
    re.compile(r"^/\*!|@license|@preserve"),
    re.compile(r"(?<![\d.])\d+\.\d+\.\d+"),
    re.compile(r"licen[cs]e|copyright|\(c\)|©|\bMIT\b", re.IGNORECASE),
]
_LONG_LINE = 400


def is_web_library(root: Path, path: str) -> bool:
    if language_of(path) != "javascript":
        return False
    if _MINIFIED_NAME.search(path):
        return True
    if _SERVED.search(path):
        with suppress(UnitError):
            text = read_source(root, path).text
            return _has_banner(text) or _is_minified(text)
    return False


def _has_banner(text: str) -> bool:
    comment = _FIRST_COMMENT.match(text)
    return comment is not None and all(sign.search(comment[1]) for sign in _BANNER)


def _is_minified(text: str) -> bool:
    """A long line of data, such as an inlined image, defines no function."""
    long = (line for line in text.split("\n") if len(line) > _LONG_LINE)
    return sum(len(line) for line in long if "function" in line or "=>" in line) > 0.8 * len(text)
