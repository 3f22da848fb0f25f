import webbrowser
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from vulnbench_dagster.cli.flags import Output, keywords
from vulnbench_dagster.cli.render.terminal import can_ask, finish


@Parameter(name="*")
@dataclass(kw_only=True)
class ReviewOptions:
    target: str
    """A target that was declared with no labels. For an audit, you decide which findings match."""
    output: Output = None
    """Write the open claims here as CSV, and open no page."""
    from_: Annotated[Path | None, Parameter(name="--from")] = None
    """Take the verdicts in this CSV file: real, false or unsure."""
    suggest: str | None = None
    """Have this model suggest verdicts on the open claims. It is sent the code around each."""
    budget: float | None = None
    """Most US dollars to spend on suggestions."""
    by: str | None = None
    """Who decides; by default your login name."""
    port: int = 0
    """The page's port on 127.0.0.1; by default any free one."""
    plain: bool = False
    """No colour and no progress bars."""


def command(*, options: ReviewOptions) -> int:
    """Decide which of the detectors' claims are real. The verdicts become labels, and all is scored again.

    It opens a page in your browser, until Ctrl-C. Each verdict is saved at once.
    """
    from vulnbench_dagster.cli.render.progress import opened
    from vulnbench_dagster.cli.render.results import conclude
    from vulnbench_dagster.cli.render.review import print_shares

    with opened(options.plain) as workspace:
        done = workspace.review(**keywords(options), on_open=_show)
    if done.results is None:
        print_shares(options.target, done.shares, plain=options.plain)
    code = 0 if done.results is None else conclude(done.results, plain=options.plain)
    return (
        finish(
            [f"{done.open} open and {done.decided} decided. The verdicts are in {done.labels}."],
            done.problems,
        )
        or code
    )


def _show(url: str) -> None:
    print(f"The review page is at {url}\nCtrl-C ends the review.", flush=True)
    if can_ask():
        webbrowser.open(url)
