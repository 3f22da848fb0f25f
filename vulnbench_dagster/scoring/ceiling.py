"""The highest recall that a detector could reach when it may name only some CWEs."""

from collections.abc import Sequence
from dataclasses import replace

from vulnbench_dagster.core.findings import Finding
from vulnbench_dagster.scoring.base import Family, Scored, Task


def with_recall_ceiling(scored: Scored, family: Family, task: Task, cwes: Sequence[int]) -> Scored:
    """Scores a detector that names each of these CWEs at each real bug, so the policy decides what fits."""
    everything = [
        Finding(file=label.file, line=label.line, case_id=label.case_id, cwes=(cwe,))
        for label in task.truth.labels
        if label.vulnerable
        for cwe in cwes
    ]
    ceiling = family.score(replace(task, findings=everything)).metrics["recall"]
    note = (
        f"This condition reports only {len(cwes)} CWEs, so its recall here cannot exceed {ceiling or 0:.1%}."
    )
    return replace(
        scored,
        metrics=scored.metrics | {"recall_ceiling": ceiling},
        notes=scored.notes + ([] if ceiling is None else [note]),
    )
