"""What the review page works on: a queue of cards, each of which takes one verdict."""

import getpass
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Generic, TypeVar

from pydantic import BaseModel, ConfigDict, Field

from vulnbench_dagster.core.claims import Decision
from vulnbench_dagster.core.errors import BadInput
from vulnbench_dagster.core.evaluation import new_id
from vulnbench_dagster.core.fingerprint import fingerprint
from vulnbench_dagster.core.workspace import Workspace

Record = TypeVar("Record", bound=BaseModel)


class Answer(BaseModel):
    """A verdict on a card. Without an id, it adds a bug that nobody found."""

    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True)

    id: str = ""
    verdict: Decision
    note: str = Field("", max_length=10_000)
    file: str = ""
    line: int | None = Field(None, ge=1)
    cwe: int | None = Field(None, ge=1, lt=1_000_000)
    version: str | None = None
    """Of the verdict that the card showed, empty for none. None replaces whatever stands."""


@dataclass(frozen=True, kw_only=True)
class Card:
    id: str
    heading: str
    words: list[str]
    """What each detector says, without its name."""
    code: list[tuple[int, str, bool]] = field(default_factory=list)
    """Each line's number and text, and whether it is claimed."""
    reference: str = ""
    """What the words are to be set against, where that is no code."""
    remarks: list[str] = field(default_factory=list)
    answer: Answer | None = None
    """The person's verdict that stands."""
    same_bug: tuple[int, int] | None = None
    """The line and the CWE of the nearest real bug, which this may be another name for."""


class Overtaken(BadInput):
    """Another tab or person has decided the card since it was shown."""


class Desk(ABC, Generic[Record]):
    """Every change reads the file afresh and rewrites it whole, under a lock, before it returns."""

    question: str
    choices: tuple[str, str]
    """The words for `real` and `false`."""
    has_code: bool

    def __init__(self, workspace: Workspace, target: str, path: Path, by: str | None = None) -> None:
        self.workspace, self.target, self.path = workspace, target, path
        self.by = by or getpass.getuser()
        self._changes: dict[str, dict[str, tuple[Record | None, Record | None]]] = {}

    @abstractmethod
    def queue(self, *, decided: bool = False) -> list[str]:
        """The ids of the open cards in their order, or of the decided ones, the last first."""

    @abstractmethod
    def card(self, id: str) -> Card: ...

    @abstractmethod
    def decide(self, answer: Answer) -> str:
        """Returns what `undo` takes."""

    @abstractmethod
    def read(self) -> dict[str, Record]: ...

    @abstractmethod
    def write(self, records: Mapping[str, Record]) -> None: ...

    def undo(self, change: str) -> None:
        if change not in self._changes:
            raise BadInput("That verdict can no longer be undone. Change it among the decided ones.")
        with self.changing(new_id()) as records:
            changed = self._changes[change]
            if any(records.get(id) != after for id, (_, after) in changed.items()):
                raise Overtaken("That verdict has been changed since, so it was not undone.")
            for id, (before, _) in changed.items():
                records.pop(id, None)
                records |= {id: before} if before else {}

    @contextmanager
    def changing(self, change: str) -> Iterator[dict[str, Record]]:
        with self.workspace.lock(fingerprint(self.path)):
            before = self.read()
            yield (after := dict(before))
            self.write(after)
        pairs = {id: (before.get(id), after.get(id)) for id in {*before, *after}}
        self._changes[change] = {id: pair for id, pair in pairs.items() if pair[0] != pair[1]}


def version_of(record: BaseModel | None) -> str:
    return fingerprint(record.model_dump(include={"verdict", "note", "by", "at"})) if record else ""


def check_version(answer: Answer, standing: BaseModel | None) -> None:
    if standing and answer.version not in (None, version_of(standing)):
        said = "{by} has just decided this one: {verdict}.".format_map(standing.model_dump())
        raise Overtaken(f"{said} Yours was not saved. Decide again to replace it.")
