"""A true finding, a reported one, and what people decided about the two."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from pydantic import AwareDatetime, BaseModel, ConfigDict

from vulnbench_dagster.core.claims import Decision
from vulnbench_dagster.core.fingerprint import fingerprint
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.corpora.naming import file_stem
from vulnbench_dagster.plumbing.json_lines import read_records, write_records

_HEADING = "vulnbench_matches"


class Truth(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    label_id: str
    title: str | None = None
    description: str | None = None


class Reported(BaseModel):
    """What a judge is shown of a finding."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    title: str | None = None
    file: str | None = None
    line: int | None = None
    contract: str | None = None
    function: str | None = None
    location: str | None = None
    description: str = ""


class Pair(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    truth: Truth
    reported: Reported

    @property
    def id(self) -> str:
        return fingerprint(self.truth.model_dump(), self.reported.model_dump())


class Decided(Pair):
    verdict: Decision
    """`real` says that the two are the same bug."""
    note: str = ""
    by: str
    at: AwareDatetime | None = None


def decisions_file(workspace: Workspace, target: str) -> Path:
    return workspace.root / "labels" / f"{file_stem(target)}.matches.jsonl"


def read_decisions(path: Path) -> dict[str, Decided]:
    """Oldest first. Of two on one pair, as a merge in git may leave them, the later stands."""
    found = read_records(path, _HEADING, Decided)
    return {each.id: each for each in sorted(found, key=lambda each: each.at.timestamp() if each.at else 0)}


def write_decisions(path: Path, decisions: Iterable[Decided]) -> None:
    write_records(path, _HEADING, sorted(decisions, key=lambda each: (each.truth.label_id, each.id)))


def spread(pairs: Iterable[Decided]) -> list[Decided]:
    """Each true finding has its turn, with a yes and a no, so that the first few are a fair sample."""
    turns: Counter[tuple[Truth, str]] = Counter()

    def place(pair: Decided) -> tuple[int, str, str]:
        turns[pair.truth, pair.verdict] += 1
        return turns[pair.truth, pair.verdict], fingerprint(pair.truth.model_dump()), pair.verdict

    return sorted(sorted(pairs, key=lambda each: each.id), key=place)
