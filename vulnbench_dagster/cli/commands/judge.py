from dataclasses import dataclass, field
from pathlib import Path

from cyclopts import Parameter

from vulnbench_dagster.cli.flags import Output, keywords
from vulnbench_dagster.cli.render.terminal import finish


@Parameter(name="*")
@dataclass(kw_only=True)
class JudgeOptions:
    sherlock: list[Path] = field(default_factory=list)
    """Clones of Sherlock judging repositories."""
    target: list[str] = field(default_factory=list)
    """Audits whose matches you have decided with `vulnbench review`."""
    sample: int = 100
    """Most pairs to ask about."""
    budget: float | None = None
    """Most US dollars to spend."""
    config: str | None = None
    """The judge's knobs, as a JSON object."""
    output: Output = None
    """Write the figures and each answer here, as JSON."""
    plain: bool = False
    """No colour and no progress bars."""


def command(model: str, /, *, options: JudgeOptions | None = None) -> int:
    """Measure a judge against people's decisions on which findings are the same bug.

    Audit scorecards by that judge then show the result. Exits 1 when it left a pair unanswered.

    Parameters
    ----------
    model
        The judge's name or spec.
    """
    from vulnbench_dagster.cli.render.judge import print_measurement
    from vulnbench_dagster.cli.render.progress import opened

    options = options or JudgeOptions()
    with opened(options.plain) as workspace:
        checked = workspace.judge(model, **keywords(options))
    if checked.measurement.pairs:
        print_measurement(checked.measurement, plain=options.plain)
    return finish(problems=checked.problems)
