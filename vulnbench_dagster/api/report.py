"""`report`."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from vulnbench_dagster.api.arguments import checked, context_of
from vulnbench_dagster.api.base import Handle, Names, Place
from vulnbench_dagster.core.errors import BadInput
from vulnbench_dagster.reports.page.contents import Report, report_of
from vulnbench_dagster.reports.page.writing import MOST_MISTAKES, check_path, default_paths, write_report
from vulnbench_dagster.store.log import entries


@dataclass(frozen=True)
class Written:
    headline: str
    """The answer to "Does the model help?"."""
    paths: list[Path]


@checked
def report(
    self: Handle,
    *,
    output: Place | Sequence[Place] = (),
    targets: Names = (),
    policy: str | None = None,
    mistakes: int | None = None,
) -> Written:
    """Write the stored results as one self-contained HTML file, and as Markdown. Makes no call."""
    named = [output] if isinstance(output, str | Path) else output
    paths = [Path(each).expanduser() for each in named] or default_paths(self.folders)
    for path in paths:
        check_path(path)
    if mistakes is not None and mistakes < 0:
        raise BadInput("--mistakes cannot be negative.")
    context = context_of(self)
    if output or targets or policy or mistakes is not None or not entries(self.folders, "scorecard"):
        contents = report_of(context, targets, policy)
        write_report(contents, paths, MOST_MISTAKES if mistakes is None else mistakes)
    else:
        # The whole report in its usual place is the asset, which the UI then shows.
        from vulnbench_dagster.launcher import refresh

        if not (ran := refresh(context, save=True)).of(Report):
            ran.check()
        [contents] = ran.of(Report)
    return Written(contents.headline, paths)
