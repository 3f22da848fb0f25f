"""Which cells lack a current, complete scorecard, and why. Makes no model call and runs no scan."""

from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal

from vulnbench_dagster.core.errors import BadInput, NotApplicable, VulnbenchError
from vulnbench_dagster.core.evaluation import Cell
from vulnbench_dagster.core.fingerprint import fingerprint
from vulnbench_dagster.pipeline.job import Job
from vulnbench_dagster.pipeline.launch import Launch
from vulnbench_dagster.pipeline.plan import check_cell
from vulnbench_dagster.pipeline.score import scoring_hash
from vulnbench_dagster.store.query import query

State = Literal["missing", "unfinished", "stale", "blocked", "unavailable"]
_Row = dict[str, Any]
_LEADERBOARD = """
    SELECT target, model, condition, variant, status, error, coverage, inputs_hash, source_hash,
        prompt_version, model_identity, label_hash, scoring_hash
    FROM leaderboard
"""


@dataclass(frozen=True)
class Gap:
    cell: Cell
    state: State
    """`blocked` waits for the user to mend something, and `unavailable` for a model or a tool to answer."""
    reason: str
    version: str = ""
    """Differs when other work is wanted of the cell."""
    coverage: float = 0.0

    @property
    def can_run(self) -> bool:
        return self.state not in ("blocked", "unavailable")


def find_gaps(launch: Launch, cells: Iterable[Cell], thorough: Collection[str | None]) -> list[Gap]:
    """Only cells of the models in `thorough` can be found stale, since that takes hashing their source."""
    rows = {
        (Cell(row["target"], row["model"], row["condition"]), row["variant"]): row
        for row in query(launch.workspace, _LEADERBOARD).records()
    }
    gaps = []
    for cell in cells:
        try:
            job = None
            with suppress(NotApplicable):
                job = Job.of(launch, cell)
            variant = job.variant if job else fingerprint({})
            if gap := _gap(cell, job, variant, rows.get((cell, variant)), cell.model in thorough):
                check_cell(launch, cell)
                gaps.append(gap)
        except VulnbenchError as error:
            gaps.append(Gap(cell, "blocked" if isinstance(error, BadInput) else "unavailable", str(error)))
    return gaps


def _gap(cell: Cell, job: Job | None, variant: str, row: _Row | None, is_thorough: bool) -> Gap | None:
    if not row:
        return Gap(cell, "missing", "It has not run with these settings.", variant)
    if not job:
        return None
    if row["status"] == "not_applicable":
        # With a prompt version, it got as far as this job did before it turned out not to apply.
        return None if row["prompt_version"] else Gap(cell, "missing", "It applies now.", variant)
    if is_thorough and row["inputs_hash"] and row["inputs_hash"] != job.inputs_hash():
        return Gap(cell, "stale", _what_changed(job, row), variant)
    if row["status"] != "complete":
        return Gap(cell, "unfinished", f"{row['status']}: {row['error']}", variant, row["coverage"] or 0.0)
    if is_thorough and row["scoring_hash"] != scoring_hash(job.launch, cell.target):
        is_relabelled = row["label_hash"] != job.scope.corpus.truth.hash
        what = "The labels" if is_relabelled else "The policy, the judge or the scoring code"
        return Gap(cell, "stale", f"{what} changed. The findings are only scored again.", variant)
    return None


def _what_changed(job: Job, row: _Row) -> str:
    identity = job.launch.model(job.cell.model).identity if job.cell.model else None
    changes = {
        "The source changed.": row["source_hash"] != job.scope.source_hash,
        "The model changed under its name.": row["model_identity"] != identity,
        "The condition's prompts or code changed.": row["prompt_version"] != job.condition.version,
    }
    named = " ".join(change for change, happened in changes.items() if happened)
    return named or "The scanner, its rules, or the model's settings or price changed."
