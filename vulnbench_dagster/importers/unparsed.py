"""What a detector cannot parse is its own miss: the labels there count, and the result is complete.

A time-out or a crash is different, since another run may get further.
"""

import re
from collections.abc import Collection

_PARSE_FAILURE = re.compile(r"(PartialParsing|(Other syntax|Syntax|Lexical|AST builder) error)", re.I)


def is_parse_failure(kind: str) -> bool:
    """Takes Semgrep's name for an error: `type` in its JSON, and the descriptor's id in its SARIF."""
    return bool(_PARSE_FAILURE.match(kind))


def unparsed_notes(detector: str, files: Collection[str]) -> list[str]:
    if not files:
        return []
    return [f"{detector} could not parse all of {len(set(files))} file(s). Bugs that it missed there count."]
