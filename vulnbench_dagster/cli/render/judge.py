"""Shows a judge's agreement with people."""

from vulnbench_dagster.cli.render.terminal import print_table
from vulnbench_dagster.reports import figures
from vulnbench_dagster.scoring.judge.measured import Measurement
from vulnbench_dagster.stats.intervals import Estimate

_ROWS = {
    "agreement": "Agreement",
    "kappa": "Kappa",
    "missed_matches": "Missed matches",
    "false_matches": "False matches",
}


def print_measurement(found: Measurement, *, plain: bool = False) -> None:
    print_table(
        ("", "Full matches (95% interval)", "With partial matches"),
        (
            [title, _cell(found.full.get(name)), _cell(found.with_partial.get(name))]
            for name, title in _ROWS.items()
        ),
        title=f"{found.judge} against people, on {', '.join(found.sources)}",
        plain=plain,
    )
    print(
        f"People call {found.matches} of these {figures.counted(found.pairs, 'pair')} the same bug. "
        f"Cost: {figures.dollars(found.cost_usd)}."
    )
    print(f"`vulnbench rescore --judge {found.judge}` adds this to the audit scorecards that are stored.")


def _cell(found: Estimate | None) -> str:
    return f"{figures.ratio(found.value)} ({figures.interval(found)})" if found else figures.UNDEFINED
