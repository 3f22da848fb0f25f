"""How a command that made or scored evaluations ends."""

from collections.abc import Sequence

from vulnbench_dagster.api.results import Results
from vulnbench_dagster.cli.render.pooled import print_pooled
from vulnbench_dagster.cli.render.race import print_race
from vulnbench_dagster.cli.render.standings import print_results
from vulnbench_dagster.cli.render.terminal import complain, print_table, say
from vulnbench_dagster.reports import figures
from vulnbench_dagster.reports.judged import judged_of
from vulnbench_dagster.reports.stored import Stored


def conclude(results: Results, *, plain: bool = False) -> int:
    """Print the tables and each cell's trouble, and return the exit code."""
    stored = [each.stored for each in results]
    if results.race:
        print_race(results.race, plain=plain)
    elif len(results.apps) > 1:
        print_pooled(results.apps, stored, plain=plain)
    elif stored:
        print_results(stored, plain=plain)
    _print_judging(stored, plain)
    if any(each.family == "reviewed" for each in results):
        from vulnbench_dagster.cli.render.review import print_overlap

        print_overlap(results, plain=plain)
    for each in results:
        if each.error:
            say(f"{each.stored.evaluation.cell}: {each.status.replace('_', ' ')}. {each.error}")
    for problem in results.problems:
        complain(problem)
    return 0 if results.succeeded else 1


def _print_judging(stored: Sequence[Stored], plain: bool) -> None:
    """What only judged scores have: partial matches, and the judge's agreement and cost."""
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
