"""The highest recall that a detector could reach when it may name only some CWEs."""

from collections.abc import Sequence
from dataclasses import replace

from vulnbench_dagster.core.findings import Finding
from vulnbench_dagster.scoring.base import Family, Scored, Task


def with_recall_ceiling(scored: Scored, family: Family, task: Task, cwes: Sequence[int]) -> Scored:
    """Scores a detector that names a CWE at each real bug, so the policy decides what fits.

    It takes one CWE at a time, since naming them all at once earns nothing.
    """
    real = [label for label in task.truth.labels if label.vulnerable]
    reachable: set[str | None] = set()
    for cwe in cwes:
        named = [Finding(file=each.file, line=each.line, case_id=each.case_id, cwes=(cwe,)) for each in real]
        matches = family.score(replace(task, findings=named)).matches
        reachable |= {each.label_id for each in matches if each.outcome == "TP"}
    bugs = scored.metrics.get("tp", 0) + scored.metrics.get("fn", 0)  # none before the first verdict
    ceiling = len(reachable) / bugs if bugs else None
    note = (
        f"This condition reports only {len(cwes)} CWEs, so its recall here cannot exceed {ceiling or 0:.1%}."
    )
    return replace(
        scored,
        metrics=scored.metrics | {"recall_ceiling": ceiling},
        notes=scored.notes + ([] if ceiling is None else [note]),
    )
