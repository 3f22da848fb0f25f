from dataclasses import dataclass
from pathlib import Path

from cyclopts import Parameter

from vulnbench_dagster.api.workspace import Workspace
from vulnbench_dagster.cli.flags import Choice, keywords
from vulnbench_dagster.cli.render.terminal import finish, print_table


@Parameter(name="*")
@dataclass(kw_only=True)
class GateOptions(Choice):
    baseline: str | None = None
    """A file that --save wrote, or a stored result such as `B1,previous`."""
    save: Path | None = None
    """Write the result here, as a baseline to commit. With --baseline, only when the gate passes."""
    max_lost_bugs: int | None = None
    """Most real bugs to lose. By default 0 for a detector with no model, and no limit for a model."""
    max_new_false_alarms: int | None = None
    """Most false alarms to add."""
    max_cost: float | None = None
    """Most US dollars that one run of the result may cost. An unknown cost fails."""
    summary: Path | None = None
    """Write the checks here, as Markdown."""
    junit: Path | None = None
    """Write the checks here, as JUnit XML."""


def command(result: str, /, *, options: GateOptions | None = None) -> int:
    """Exit 1 when a stored result is worse than its baseline. Makes no call.

    Parameters
    ----------
    result
        Named as for `compare`.
    """
    options = options or GateOptions()
    gated = Workspace().gate(result, **keywords(options))
    if rows := [(each.name, each.outcome, f"{each.detail}.") for each in gated.checks]:
        print_table(("Check", "Outcome", "Detail"), rows, plain=options.plain)
    notes = [f"Saved {gated.detector} as a baseline in {options.save}."] * bool(options.save and gated.passed)
    return finish(notes, [f"Regression: {each.detail}." for each in gated.checks if each.outcome == "failed"])
