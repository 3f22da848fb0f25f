"""What is known of a judge's agreement with people. `vulnbench judge` stores it, and scorecards show it."""

from pathlib import Path
from typing import Any

from pydantic import AwareDatetime, BaseModel, ConfigDict, ValidationError

from vulnbench_dagster.core.errors import BadInput
from vulnbench_dagster.core.fingerprint import fingerprint
from vulnbench_dagster.core.labels import Label
from vulnbench_dagster.llm.model import Model
from vulnbench_dagster.plumbing.files import read_text, write_atomically
from vulnbench_dagster.scoring.judge.question import question
from vulnbench_dagster.stats.intervals import Estimate


class Measurement(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)

    judge: str
    measured_at: AwareDatetime
    sources: tuple[str, ...]
    """The contests and targets whose decisions it was set against."""
    pairs: int
    """Those that it ruled on."""
    matches: int
    """Those among them that people call the same bug."""
    unanswered: int
    full: dict[str, Estimate]
    """`agreement`, `kappa`, `missed_matches` and `false_matches`, when only a full match is a yes."""
    with_partial: dict[str, Estimate]
    cost_usd: float | None

    def record(self) -> dict[str, Any]:
        """For JSON, where each figure has a `value`, a `low` and a `high`."""
        parts = {"full": self.full, "with_partial": self.with_partial}
        named = {
            part: {name: each._asdict() for name, each in found.items()} for part, found in parts.items()
        }
        return self.model_dump(mode="json") | named

    @property
    def sentence(self) -> str:
        figures = ", ".join(
            f"{name.replace('_', ' ')} {each.value:z.2f} ({each.low:z.2f} to {each.high:z.2f})"
            for name, each in self.full.items()
        )
        silent = f" It gave no answer on {self.unanswered} more." * bool(self.unanswered)
        return f"{self.judge} was measured against people on {self.pairs} pairs: {figures}.{silent}"


def measurement_of(judge: Model, votes: int) -> Measurement | None:
    if not (path := _path(judge, votes)).exists():
        return None
    try:
        return Measurement.model_validate_json(read_text(path))
    except ValidationError:
        raise BadInput(
            f"{path} is damaged. Run `vulnbench judge {judge.name}` again, or delete it."
        ) from None


def save_measurement(judge: Model, votes: int, measurement: Measurement) -> None:
    write_atomically(_path(judge, votes), measurement.model_dump_json())


def _path(judge: Model, votes: int) -> Path:
    """Other weights, settings or instructions, or another number of votes, make another judge."""
    asked = [each.content for each in question(Label(label_id=""), [])]
    return (
        judge.workspace.state
        / "judges"
        / f"{fingerprint(judge.identity, judge.generation, votes, asked)}.json"
    )
