"""Which stored evaluations stand for a cell. SQL, the terminal, `compare` and the report all ask here."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Protocol, TypeVar

from vulnbench_dagster.core.evaluation import Status


class Attempt(Protocol):
    @property
    def status(self) -> Status: ...
    @property
    def inputs_hash(self) -> str | None: ...
    @property
    def has_result(self) -> bool: ...


A = TypeVar("A", bound=Attempt)
T = TypeVar("T")


def standing(newest_first: Iterable[A]) -> A | None:
    """Of one cell, variant and repeat: the newest, unless it is a rerun that went wrong.

    A failure hides no result, and an unfinished run hides no complete one of the same inputs.
    """
    best = None
    for each in newest_first:
        if best is None or (best.status == "failed" and each.has_result):
            best = each
        elif each.has_result and each.inputs_hash != best.inputs_hash:
            break
        elif each.status == "complete":
            best = each
        if best.status in ("complete", "not_applicable"):
            break
    return best


def standing_and_rerun(oldest_first: Iterable[A], slot: Callable[[A], Hashable]) -> list[tuple[A, A | None]]:
    """For each slot, the one that stands, and the newest where that is a rerun that went wrong."""
    slots = defaultdict(list)
    for each in oldest_first:
        slots[slot(each)].append(each)
    return [
        (best, None if best is tried[-1] else tried[-1])
        for tried in slots.values()
        if (best := standing(reversed(tried)))
    ]


@dataclass(frozen=True)
class Setup:
    """What the repeats of a cell must share to be averaged."""

    evaluated_at: datetime
    has_score: bool
    asked: tuple[Any, ...]
    """The values of `ASKED`."""
    answered: tuple[Any, ...]
    """The values of `ANSWERED`, which a failed run may lack."""

    @classmethod
    def of(cls, fields: Mapping[str, Any], *, has_score: bool) -> "Setup":
        asked, answered = (tuple(map(fields.__getitem__, names)) for names in (ASKED, ANSWERED))
        return cls(fields["evaluated_at"], has_score, asked, answered)


ASKED = ("source_hash", "prompt_version")
ANSWERED = ("ruleset_hash", "model_identity", "generation", "label_hash", "policy")


def alike(repeats: Sequence[T], setup_of: Callable[[T], Setup]) -> list[T]:
    """Repeats left over from another prompt, source or model digest are no repeats of the newest."""
    setups = list(map(setup_of, repeats))
    newest = max(setups, key=lambda each: (each.has_score, each.evaluated_at))

    def belongs(each: Setup) -> bool:
        if each.has_score:
            return (each.asked, each.answered) == (newest.asked, newest.answered)
        return each.asked == newest.asked or not newest.has_score

    return [each for each, setup in zip(repeats, setups, strict=True) if belongs(setup)]
