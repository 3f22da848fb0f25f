"""Intervals and tests that an earlier look worked out, so that a look costs only what is new.

They are no part of the record. Each is filed under the scorecards that it rests on, which never change, and
under the code that made it.
"""

import json
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property, wraps
from typing import Any, Protocol, TypeVar, cast

import numpy as np

from vulnbench_dagster.core.fingerprint import fingerprint
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.plugins import package_stamp
from vulnbench_dagster.plumbing.files import write_atomically

_CODE = fingerprint(package_stamp(), np.__version__)
_SPARE = 20_000
"""How many subjects are kept that the last look did not ask about."""


class Figures:
    def __init__(self, workspace: Workspace) -> None:
        self._path = workspace.state / "figures.json"
        self._asked: dict[str, dict[str, Any]] = {}
        self._unsaved = False

    @cached_property
    def _earlier(self) -> dict[str, dict[str, Any]]:
        with suppress(OSError, ValueError, TypeError, LookupError):
            return dict(json.loads(self._path.read_bytes())[_CODE])
        return {}

    def of(self, subject: str, name: str, work: Callable[[], Any]) -> Any:
        if subject not in self._asked:
            self._asked[subject] = self._earlier.pop(subject, {})
        if name not in (known := self._asked[subject]):
            known[name], self._unsaved = work(), True
        return known[name]

    def save(self) -> None:
        if self._unsaved:
            kept = dict(list(self._earlier.items())[-_SPARE:]) | self._asked
            with suppress(OSError):  # a full disk, or a workspace that can only be read
                write_atomically(self._path, json.dumps({_CODE: kept}))
            self._unsaved = False


class Subject(Protocol):
    @property
    def filed_under(self) -> tuple[Figures, str] | None:
        """None where it rests on anything but stored scorecards."""


S = TypeVar("S", bound=Subject)
T = TypeVar("T")


def remembered(
    restore: Callable[[Any], Any] = lambda value: value,
) -> Callable[[Callable[[S], T]], "cached_property[T]"]:
    """A cached property that outlives the process. `restore` gives its JSON the right type again."""

    def decorate(work: Callable[[S], T]) -> "cached_property[T]":
        @wraps(work)
        def look_up(subject: S) -> T:
            if not (place := subject.filed_under):
                return work(subject)
            figures, key = place
            return cast(T, restore(figures.of(key, work.__name__, lambda: work(subject))))

        return cached_property(look_up)

    return decorate
