"""What `baselines add` has stored: a row for each tool, since the runs may be over a thousand."""

from collections import defaultdict

from vulnbench_dagster.api.results import CellResult, Results
from vulnbench_dagster.cli.render.terminal import finish, print_table


def summarise(results: Results, *, plain: bool) -> int:
    by_tool = defaultdict(list)
    for each in results:
        by_tool[each.condition].append(each)
    columns = ("Tool", "Kind", "Apps", "Runs", "Not complete", "Cost")
    print_table(columns, [_row(runs) for _, runs in sorted(by_tool.items())], plain=plain)
    # A result that its judge did not finish is this command's failure, and not the published run's.
    unjudged = [each for each in results if each.error != each.stored.evaluation.error]
    credits = dict.fromkeys(each.trace["credit"] for each in results)
    return finish(
        [*credits, "`vulnbench leaderboard` ranks them."],
        [*results.problems, *(f"{each.stored.evaluation.cell}: {each.error}" for each in unjudged)],
    )


def _row(runs: list[CellResult]) -> tuple[str, ...]:
    costs = [each.cost_usd for each in runs if each.cost_usd is not None]
    return (
        runs[0].condition,
        runs[0].kind or "unknown",
        str(len({each.target for each in runs})),
        str(len(runs)),
        str(sum(each.status != "complete" for each in runs)),
        f"${sum(costs):,.2f}" if len(costs) == len(runs) else "unknown",
    )
