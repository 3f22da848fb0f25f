"""Races, for `run --race` and for the releases of `backfill`."""

from collections.abc import Sequence

from vulnbench_dagster.automation.config import Automation
from vulnbench_dagster.automation.placing import admit, race_of
from vulnbench_dagster.automation.releases import read_releases
from vulnbench_dagster.core.evaluation import Cell
from vulnbench_dagster.core.race import Race
from vulnbench_dagster.engine.context import Context


def run_race(context: Context, cells: Sequence[Cell], release: str | None = None) -> Race:
    """One run, since each round sets all the cells against each other."""
    # Dagster is slow to import, and bad input needs none of it.
    from vulnbench_dagster.assets.race import RACE, race_config
    from vulnbench_dagster.launcher import launching

    with launching(context) as launcher:
        ran = launcher.materialize([RACE], ops=race_config(cells, release))
    if not ran.of(Race):
        ran.check()
    return ran.of(Race)[0]


def race_releases(context: Context, config: Automation) -> list[Race]:
    races = []
    for spec in read_releases(context.workspace).at("race"):
        if cells := race_of(context, config, spec):
            races.append(ended := run_race(context, cells, spec))
            context.progress.say(ended.verdict)
        else:
            admit(context.workspace, spec)
    return races
