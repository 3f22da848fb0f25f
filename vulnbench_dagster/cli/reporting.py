"""Carries out `vulnbench report`."""

from vulnbench_dagster.cli.commands.report import ReportOptions
from vulnbench_dagster.cli.terminal import printable, say
from vulnbench_dagster.core.errors import VulnbenchError
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.reports.page.contents import report_of
from vulnbench_dagster.reports.page.writing import MOST_MISTAKES, check_path, default_paths, write_report


def report(options: ReportOptions) -> None:
    workspace = Workspace.current()
    paths = options.output or default_paths(workspace)
    for path in paths:
        check_path(path)
    contents = report_of(workspace, options.target, options.policy)
    if options == ReportOptions():
        _materialize(workspace)
    else:
        write_report(contents, paths, MOST_MISTAKES if options.mistakes is None else options.mistakes)
    print(printable(f"Does the model help? {contents.headline}"))
    for path in paths:
        say(f"Wrote {path}")


def _materialize(workspace: Workspace) -> None:
    """The whole report in its usual place is the asset, which the UI then shows."""
    from vulnbench_dagster.assets.report_page import REPORT
    from vulnbench_dagster.launcher import launching
    from vulnbench_dagster.pipeline.launch import Launch

    with launching(Launch(workspace)) as launcher:
        for reason in launcher.materialize([REPORT]).values():
            raise VulnbenchError(reason)
