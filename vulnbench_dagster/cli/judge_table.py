"""What only judged scores have: partial matches, and the judge's agreement and cost."""

from collections.abc import Sequence

from vulnbench_dagster.cli.terminal import print_table
from vulnbench_dagster.core.scorecard import Result
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.reports import figures
from vulnbench_dagster.reports.judged import judged_of
from vulnbench_dagster.reports.stored import Stored


def print_judging(workspace: Workspace, results: Sequence[Result], *, plain: bool = False) -> None:
    stored = (Stored(workspace, each.evaluation, each.scorecard) for each in results)
    rows = [
        {
            "Detector": each.name,
            "Partial": figures.count(each.metrics["partial"]),
            "Unjudged": figures.count(each.metrics["unjudged"]),
            "F1 with partials": figures.ratio(each.metrics["f1_with_partial"]),
            **each.judging,
        }
        for each in judged_of(stored)
        if each.scored
    ]
    if rows:
        numbers = set(rows[0]) - {"Detector", "Judge"}
        print_table(
            list(rows[0]), [list(row.values()) for row in rows], title="Judging", right=numbers, plain=plain
        )
