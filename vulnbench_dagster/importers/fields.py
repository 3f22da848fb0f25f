"""Fields that reports spell in many ways."""

import re
from functools import lru_cache

_CWE = re.compile(r"(?:external/cwe/)?cwe[-:_ ]?\s*(\d{1,6})\b|(\d{1,6})$", re.IGNORECASE)
_SEVERITIES = {"error": "high", "warning": "medium", "note": "low", "informational": "info"}
_LAST_LINE = 2**31


def cwes(value: object) -> tuple[int, ...]:
    """The CWEs of a number, a tag or a list of them. Prose is never searched: it names other CWEs."""
    parts = value if isinstance(value, list | tuple) else [value]
    return tuple(dict.fromkeys(number for part in parts if (number := _cwe(str(part)))))


def severity(word: object) -> str | None:
    lower = str(word or "").strip().lower()
    return _SEVERITIES.get(lower, lower) or None


def line_number(value: int | str | None) -> int | None:
    number = int(value or 0)
    if not 0 <= number < _LAST_LINE:
        raise ValueError(f"{value} is not a line number")
    return number or None


@lru_cache(maxsize=4096)
def _cwe(tag: str) -> int:
    found = _CWE.match(tag.strip())
    return int(found[1] or found[2]) if found else 0
