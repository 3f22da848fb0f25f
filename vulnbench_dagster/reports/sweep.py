"""Scores stored findings again at each threshold of confidence. Nothing is stored."""

from dataclasses import replace

from vulnbench_dagster.core.errors import BadInput
from vulnbench_dagster.core.settings import Settings
from vulnbench_dagster.engine.context import Context
from vulnbench_dagster.engine.score import task_of
from vulnbench_dagster.reports.contenders import Contender, pooled, standing_for_suite
from vulnbench_dagster.reports.experiments import Trial, refuse_judged, thresholds_of
from vulnbench_dagster.reports.stored import Stored
from vulnbench_dagster.scoring.base import Task
from vulnbench_dagster.stats.items import Run, line_up


def sweep(contender: Contender) -> dict[float | None, Trial]:
    """By threshold. None keeps every alarm; any other drops those that state no confidence too."""
    refuse_judged(contender)
    card = contender.scorecard
    context = Context(contender.all_results[0].workspace, Settings(policy=card.policy))
    tasks = {
        target: [_task(context, each) for each in repeats] for target, repeats in contender.scored.items()
    }

    def run(target: str, task: Task, least: float | None) -> Run:
        kept = [
            finding
            for finding in task.findings
            if least is None or (finding.confidence is not None and finding.confidence >= least)
        ]
        return Run(context.family(target).score(replace(task, findings=kept)).matches, kept)

    def trial(least: float | None) -> Trial:
        items = {
            target: standing_for_suite(line_up([run(target, task, least) for task in tasks[target]]), repeats)
            for target, repeats in contender.scored.items()
        }
        return Trial.of("any" if least is None else f"at least {least:g}", pooled(items, card.headline), card)

    return {least: trial(least) for least in (None, *thresholds_of(contender))}


def _task(context: Context, result: Stored) -> Task:
    target = result.evaluation.target
    if context.corpus(target).truth.hash != result.scorecard.label_hash:
        raise BadInput(
            f"The labels of {target} have changed since it was scored. Run `vulnbench rescore` first."
        )
    return task_of(context, result.evaluation, result.findings)
