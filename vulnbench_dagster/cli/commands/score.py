from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from cyclopts import Parameter

from vulnbench_dagster.cli.flags import Output, keywords


@Parameter(name="*")
@dataclass(kw_only=True)
class ScoreOptions:
    ground_truth: Path | None = None
    """The labels: a file, or a folder that holds those of one app or of many."""
    target: str | None = None
    """A target that the workspace knows, in place of --ground-truth."""
    tool: str | None = None
    """Name of the tool; by default the one in the report. Picks one where a folder holds several."""
    tool_kind: Literal["scanner", "model", "hybrid"] | None = None
    """What the tool is. Without it, unknown unless the report or a file beside it says."""
    model: str | None = None
    """The model that the tool used."""
    input_tokens: int | None = None
    """Input tokens of the tool's run, cached ones too."""
    output_tokens: int | None = None
    """Output tokens of the tool's run."""
    cost_usd: float | None = None
    """What the tool's run cost."""
    seconds: float | None = None
    """How long the tool's run took."""
    policy: str | None = None
    """Scoring policy; by default that of the labels' family."""
    kind: str | None = None
    """Format of the labels, where their content does not tell."""
    source: Path | None = None
    """The code that was scanned; for many apps, a folder with one folder for each. Optional."""
    only: list[str] = field(default_factory=list)
    """The cases, apps or projects to take from labels that hold more."""
    name: str | None = None
    """Name for the target; by default that of the labels' folder."""
    judge: str | None = None
    """Model spec of the judge, for labels that are prose."""
    config: str | None = None
    """The judge's knobs, as a JSON object."""
    concurrency: int | None = None
    """The judge's calls in flight."""
    budget: float | None = None
    """Most US dollars to spend on the judge's new calls."""
    output: Output = None
    """Write the scorecards here, as JSON."""
    findings_out: Path | None = None
    """Write every finding here, as JSON."""
    plain: bool = False
    """No colour and no progress bars."""


def command(report: Path, /, *, options: ScoreOptions | None = None) -> int:
    """Score another tool's report against labels, and store it beside the other results.

    Parameters
    ----------
    report
        A report, or a folder with one for each app, case or repeat. The format is told by its content.
    """
    from vulnbench_dagster.cli.render.progress import opened
    from vulnbench_dagster.cli.render.results import conclude

    options = options or ScoreOptions()
    with opened(options.plain) as workspace:
        results = workspace.score(report, **keywords(options))
    return conclude(results, plain=options.plain)
