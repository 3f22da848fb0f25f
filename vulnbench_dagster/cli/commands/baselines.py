from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

from cyclopts import App, Parameter

from vulnbench_dagster.cli.flags import Output, keywords

command = App(name="baselines", help="Put the results that a benchmark publishes on the leaderboard.")


@Parameter(name="*")
@dataclass(kw_only=True)
class BaselineOptions:
    checkout: Path | None = None
    """A copy of the benchmark's repository, at any commit. By default the catalog's commit is cloned."""
    only: list[str] = field(default_factory=list)
    """The apps or projects to take; by default all."""
    tools: Annotated[list[str], Parameter(name="--tool")] = field(default_factory=list)
    """The tools to take; by default all."""
    policy: str | None = None
    """Scoring policy; by default that of the labels' family."""
    judge: str | None = None
    """Model spec of the judge, which ScaBench's labels need."""
    config: str | None = None
    """The judge's knobs, as a JSON object."""
    concurrency: int | None = None
    """The judge's calls in flight."""
    budget: float | None = None
    """Most US dollars to spend on the judge's new calls."""
    output: Output = None
    """Write the scorecards here, as JSON."""
    plain: bool = False
    """No colour and no progress bars."""


@command.command
def add(name: str, /, *, options: BaselineOptions | None = None) -> int:
    """Import a benchmark's published results. They are credited, and marked as imported and unblinded.

    Exits 0 also where a published run had failed: that is its result.

    Parameters
    ----------
    name
        `realvuln`, `owasp` or `scabench`.
    """
    from vulnbench_dagster.cli.render.baselines import summarise
    from vulnbench_dagster.cli.render.progress import opened

    options = options or BaselineOptions()
    with opened(options.plain) as workspace:
        results = workspace.add_baselines(name, **keywords(options))
    return summarise(results, plain=options.plain)
