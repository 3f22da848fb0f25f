"""Shows how a race ended."""

from vulnbench_dagster.cli.render.terminal import print_table, printable
from vulnbench_dagster.core.race import Race
from vulnbench_dagster.reports import figures


def print_race(race: Race, *, plain: bool = False) -> None:
    numbers = [f"Estimated {figures.metric(race.metric)}", "Files", "Calls", "Cost"]
    rows = [
        [
            each.name,
            each.outcome,
            figures.ratio(each.estimate),
            f"{each.files:,}",
            f"{each.n_calls:,}",
            figures.dollars(each.cost_usd),
        ]
        for each in race.placings
        if each.files
    ]
    if rows:
        title = f"Race over {race.files:,} files"
        print_table(["Detector", "Outcome", *numbers], rows, title=title, right=numbers, plain=plain)
    has_mock = any(each.evaluation.is_mock for each in race.results)
    lines = [
        race.verdict,
        race.saving,
        "mock is no real model: it shows only that the wiring works." * has_mock,
    ]
    print(printable("\n".join(filter(None, lines))))
