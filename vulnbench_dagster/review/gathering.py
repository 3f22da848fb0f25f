"""Picks the stored evaluations that make up a target's pool."""

from collections.abc import Iterator

from vulnbench_dagster.engine.context import Context
from vulnbench_dagster.engine.status import today_of
from vulnbench_dagster.reports.grouping import contenders_of
from vulnbench_dagster.reports.stored import Stored, current, history
from vulnbench_dagster.review.pool import Member
from vulnbench_dagster.scoring.claims import spots_of


def results_on(context: Context, target: str) -> list[Stored]:
    stored = (each for each in history(context.workspace) if each.evaluation.target == target)
    return [each for each in current(stored) if each.evaluation.has_result]


def members_of(context: Context, target: str) -> Iterator[Member]:
    """Findings on code that has changed since would point at the wrong lines, and are left out."""
    files, today = context.corpus(target).all_files, today_of(context, target)
    for contender in contenders_of(results_on(context, target)):
        if any(today.source_changed(each.evaluation) for each in contender.all_results):
            context.progress.say(
                f"Left out {contender.name}: the source has changed since it ran. Run it again."
            )
            continue
        for each in contender.all_results:
            findings = each.findings
            spots = {spot: [findings[n] for n in found] for spot, found in spots_of(findings, files).items()}
            yield Member(contender.name, each.evaluation, spots)
