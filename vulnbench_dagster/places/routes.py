"""Compares the URL that a scanner visited with a labelled route."""

import re
from functools import lru_cache
from urllib.parse import unquote

_ORIGIN = re.compile(r"^[a-z][a-z+]*://[^/?#]*", re.IGNORECASE)
_PLACEHOLDER = re.compile(r"\{.+\}|<.+>|:\w+|\*")


@lru_cache(maxsize=4096)
def segments(url: str) -> tuple[str, ...]:
    """The parts of a URL's path. A single-page app keeps its own path after `#/`."""
    path = re.split(r"[?;]|#(?!/)", _ORIGIN.sub("", url.strip()), maxsplit=1)[0]
    return tuple(unquote(part) for part in path.split("/") if part)


def is_route(url: str, route: str) -> bool:
    """In a route, `{id}`, `<id>`, `:id` and `*` each stand for one segment."""
    visited, expected = segments(url), segments(route)
    return len(visited) == len(expected) and all(
        part == pattern or _PLACEHOLDER.fullmatch(pattern)
        for part, pattern in zip(visited, expected, strict=True)
    )
