"""The ways in which work can end early. Each has its own consequence."""

from collections.abc import Iterable
from difflib import get_close_matches
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pydantic import ValidationError


class VulnbenchError(Exception):
    """An error whose message is written for the user."""


class BadInput(VulnbenchError):
    """Something the user gave cannot be used. The command exits 2."""


class CellFailed(VulnbenchError):
    """A cell cannot produce a result. It is stored as `failed`, never as clean."""


class ModelUnavailable(CellFailed):
    """No call to this model can succeed: a wrong key, an unknown name, no server."""


class NotApplicable(VulnbenchError):
    """The condition has no meaning for this target."""


def unknown(what: str, name: str, known: Iterable[str]) -> BadInput:
    """Refuse a name, pointing at the nearest known one."""
    by_case = {choice.lower(): choice for choice in sorted(known)}
    nearest = get_close_matches(name.lower(), by_case, n=1)
    hint = f" Did you mean {by_case[nearest[0]]!r}?" if nearest else ""
    return BadInput(f"Unknown {what} {name!r}.{hint} Known: {', '.join(by_case.values()) or 'none'}.")


def explain(error: "ValidationError") -> str:
    """The first few problems of a validation error, on one line."""
    return "; ".join(
        ": ".join(filter(None, [".".join(map(str, problem["loc"])), problem["msg"]]))
        for problem in error.errors()[:3]
    )
