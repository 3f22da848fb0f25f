"""What the methods that make or score evaluations return."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any

from vulnbench_dagster.api.base import Place, path_of
from vulnbench_dagster.core.evaluation import DetectorKind, Status
from vulnbench_dagster.core.findings import Finding
from vulnbench_dagster.core.race import Race
from vulnbench_dagster.core.scorecard import Result
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.plumbing.files import check_writable, write_json
from vulnbench_dagster.reports.cutoffs import Dates
from vulnbench_dagster.reports.results import findings_json, result_json
from vulnbench_dagster.reports.stored import Stored

if TYPE_CHECKING:
    from vulnbench_dagster.launcher import Ran


@dataclass(frozen=True, kw_only=True, repr=False)
class CellResult:
    """One scorecard, with the fields of `-o`. docs/reference/sql.md says what each means."""

    target: str
    condition: str
    model: str | None
    kind: DetectorKind | None
    status: Status
    error: str | None
    metrics: dict[str, Any]
    headline: str
    intervals: dict[str, Any]
    by_category: dict[str, Any]
    by_severity: dict[str, Any]
    family: str
    policy: str
    scoring: dict[str, Any]
    notes: tuple[str, ...]
    coverage: float | None
    n_findings: int | None
    n_units: int
    n_calls: int
    input_tokens: int | None
    output_tokens: int | None
    cost_usd: float | None
    seconds: float | None
    model_seconds: float | None
    trace: dict[str, Any]
    evaluation_id: str
    scorecard_id: str
    variant: str
    variant_json: dict[str, Any]
    repeat: int
    is_mock: bool
    is_sample: bool
    refusal_rate: float | None
    provenance: dict[str, Any]
    stored: Stored = field(compare=False)

    @property
    def score(self) -> float | None:
        """The value of the headline metric."""
        return self.metrics.get(self.headline)

    @property
    def findings(self) -> list[Finding]:
        return [] if self.status == "failed" else self.stored.findings

    def record(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "stored"}

    def __repr__(self) -> str:
        return f"<{self.stored.evaluation.cell}: {self.status}, {self.headline} {self.score}>"


class Results(list[CellResult]):
    """A list, which also says what could not be done at all."""

    def __init__(self, workspace: Workspace, results: Iterable[Result], problems: Iterable[str] = ()) -> None:
        super().__init__(
            CellResult(**result_json(each), stored=Stored(workspace, each.evaluation, each.scorecard))
            for each in results
        )
        self.problems = list(problems)
        self.apps: dict[str, str | None] = {}
        """Of labels that cover several apps: the target of each, or None for one with no report."""
        self.race: Race | None = None
        """Of `run(race=True)`: who won, and what that saved."""

    @classmethod
    def of_runs(cls, workspace: Workspace, runs: Mapping[str, "Ran"]) -> "Results":
        results = [result for ran in runs.values() for result in ran.of(Result)]
        told = {result.scorecard.error for result in results}
        untold = (
            f"{name}: {reason}" for name, ran in runs.items() for reason in set(ran.failures.values()) - told
        )
        return cls(workspace, results, untold)

    @property
    def succeeded(self) -> bool:
        """A command then exits 0."""
        is_decided = not (self.race and self.race.stopped)
        return (
            is_decided
            and not self.problems
            and all(each.status in ("complete", "not_applicable") for each in self)
        )

    def write(self, output: Place | None, findings_out: Place | None = None) -> "Results":
        if path := path_of(output):
            write_json(path, [each.record() | self._placing_of(each) for each in self])
        if path := path_of(findings_out):
            write_json(
                path, [row for each in self for row in findings_json(each.stored.evaluation, each.findings)]
            )
        return self

    def _placing_of(self, result: CellResult) -> dict[str, Any]:
        if not self.race:
            return {}
        [own] = (
            each
            for each in self.race.placings
            if (each.condition, each.model) == (result.condition, result.model)
        )
        return {"race": asdict(own) | {"is_cheapest_of_best": own == self.race.cheapest}}


def check_outputs(workspace: Workspace, *files: Place | None) -> None:
    """Raises before the work the `BadInput` that writing and showing its results would raise after it."""
    for file in files:
        check_writable(path_of(file))
    Dates.of(workspace)
