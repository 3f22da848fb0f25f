"""The process behind `vulnbench ui`: Dagster's UI and daemon, and beside them the report."""

import runpy
import sys

from vulnbench_dagster.core.errors import VulnbenchError
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.engine.context import Context
from vulnbench_dagster.launcher import refresh
from vulnbench_dagster.store.log import entries
from vulnbench_dagster.web.report import serving_report


def main(workspace: Workspace, report_port: int) -> None:
    """Dagster takes its own arguments from `sys.argv`."""
    with serving_report(workspace, report_port) as url:
        print(f"The report is at {url}", file=sys.stderr, flush=True)
        if entries(workspace, "scorecard"):
            _renew(workspace)
        runpy.run_module("dagster", run_name="__main__")


def _renew(workspace: Workspace) -> None:
    """The address is new, and the labels may have changed since the last run."""
    try:
        refresh(Context(workspace)).check()
    except VulnbenchError as error:
        print(f"vulnbench: {error}", file=sys.stderr)


if __name__ == "__main__":
    try:
        main(Workspace.current(), int(sys.argv.pop(1)))
    except VulnbenchError as error:
        sys.exit(f"vulnbench: {error}")
