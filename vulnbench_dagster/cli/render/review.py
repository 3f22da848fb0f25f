"""Shows each detector's part in a target's pool of claims."""

from collections.abc import Sequence

from vulnbench_dagster.api.results import Results
from vulnbench_dagster.api.review import overlap
from vulnbench_dagster.cli.render.terminal import print_table
from vulnbench_dagster.reports import figures
from vulnbench_dagster.review.summary import Share, is_settled


def print_overlap(results: Results, *, plain: bool = False) -> None:
    for target, shares in overlap(results).items():
        print_shares(target, shares, plain=plain)


def print_shares(target: str, shares: Sequence[Share], *, plain: bool = False) -> None:
    rows = [
        {
            "Detector": each.detector,
            "Findings": figures.count(each.findings),
            "Claims": figures.count(each.claims),
            "Alone": figures.count(each.alone),
            "Cost": figures.dollars(each.cost_usd),
            "Reviewed": figures.UNDEFINED if each.reviewed is None else f"{each.reviewed:.0%}",
            "F1 can end at": f"{figures.ratio(each.f1_least)} to {figures.ratio(each.f1_most)}",
            "Shares claims with": ", ".join(
                f"{name} ({count})" for name, count in each.shared.items() if count
            ),
        }
        for each in shares
    ]
    if rows:
        columns = list(rows[0])
        cells = [list(row.values()) for row in rows]
        print_table(columns, cells, title=f"{target}, claims", right=columns[1:-1], plain=plain)
    if len(rows) > 1:
        print(f"Further verdicts {'cannot' if is_settled(shares) else 'can still'} change their order.")
