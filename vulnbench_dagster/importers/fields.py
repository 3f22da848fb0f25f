"""Fields that reports spell in many ways."""

import re
from functools import lru_cache
from typing import get_args

from vulnbench_dagster.core.findings import Verdict

CONFIDENCE = {"HIGH": 0.9, "MEDIUM": 0.6, "LOW": 0.3}
NUMBER_LIMIT = 2**31
"""No line number or CWE is as large, and the store could not hold one that is much larger."""

_CWE = re.compile(r"(?:external/cwe/)?cwe[-:_ ]?\s*(\d{1,6})\b|(\d{1,6})(?:\.0)?$", re.IGNORECASE)
_SEVERITIES = {"error": "high", "warning": "medium", "note": "low", "informational": "info"}
_VERDICTS: dict[str, Verdict] = {word: word for word in get_args(Verdict)}
_TYPED_CWE = re.compile(
    r"(?:cwe[-:_ ]?\s*|https://cwe\.mitre\.org/data/definitions/)?(\d{1,6})(?:\.0|\.html)?"
)
_NO_CWE = ("", "-", "-1", "n/a", "na", "none", "null")


def cwes(value: object) -> tuple[int, ...]:
    """The CWEs of a number, a tag or a list of them. Prose is never searched: it names other CWEs."""
    if isinstance(value, list | tuple):
        return tuple(dict.fromkeys(number for part in value for number in _cwe(str(part))))
    return _cwe(str(value))


@lru_cache(maxsize=4096)
def typed_cwes(cell: str) -> tuple[int, ...]:
    """The CWEs that a person typed: `89`, `CWE-89: SQL injection`, `89, 564`. Other words are refused."""
    text = cell.lower().strip("[] ")
    if text in _NO_CWE:
        return ()
    listed = re.sub(r"(?<=\d)(: | - | \().*?(?=[,;|]\s*cwe|$)", "", text)
    parts = [_TYPED_CWE.fullmatch(part.strip()) for part in re.split(r"[,;|]|(?<=\d)\s+", listed)]
    if not all(parts):
        raise ValueError(f"{cell!r} is not a CWE; write it as 89 or CWE-89")
    return cwes([part[1] for part in parts if part])


def verdict(word: str | None) -> Verdict:
    known = _VERDICTS.get((word or "candidate").lower())
    if not known:
        raise ValueError(f"the verdict {word!r} is none of {', '.join(_VERDICTS)}")
    return known


def keyword(word: object) -> str:
    return str(word or "").strip().lower()


def severity(word: object) -> str | None:
    lower = keyword(word)
    return _SEVERITIES.get(lower, lower) or None


def endpoint(url: str | None) -> str:
    """A URL without its query, which differs with each payload that a scanner tries."""
    return (url or "").partition("?")[0]


def line_number(value: int | str | None) -> int | None:
    try:
        number = int(value.removesuffix(".0") or 0) if isinstance(value, str) else int(value or 0)
    except ValueError:
        number = -1
    if not 0 <= number < NUMBER_LIMIT:
        raise ValueError(f"{value!r} is not a line number")
    return number or None


@lru_cache(maxsize=4096)
def _cwe(tag: str) -> tuple[int, ...]:
    found = _CWE.match(tag.strip())
    return (number,) if found and (number := int(found[1] or found[2])) else ()
