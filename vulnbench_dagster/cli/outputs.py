"""How a command that made or scored evaluations ends."""

import json
from collections.abc import Callable, Sequence
from pathlib import Path

from vulnbench_dagster.cli.judge_table import print_judging
from vulnbench_dagster.cli.results_table import print_results
from vulnbench_dagster.cli.terminal import say
from vulnbench_dagster.core.scorecard import Result
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.plumbing.files import check_writable, write_atomically
from vulnbench_dagster.reports.results import findings_json, result_json
from vulnbench_dagster.reports.standings import Dates
from vulnbench_dagster.store.loading import load_outcome


def check_deliverable(workspace: Workspace, *files: Path | None) -> None:
    """Raises before the work the `BadInput` that `deliver` would raise after it."""
    for file in files:
        check_writable(file)
    Dates.of(workspace)


def deliver(
    workspace: Workspace,
    results: Sequence[Result],
    *,
    output: Path | None = None,
    findings_out: Path | None = None,
    plain: bool = False,
    show: Callable[..., None] = print_results,
) -> int:
    """Write the files, print the table and each cell's trouble, and return the exit code."""
    if output:
        write_json(output, [result_json(result) for result in results])
    if findings_out:
        evaluations = [result.evaluation for result in results if result.scorecard.status != "failed"]
        found = [
            findings_json(each, load_outcome(workspace, each.evaluation_id).findings) for each in evaluations
        ]
        write_json(findings_out, [finding for findings in found for finding in findings])
    show(results, plain=plain)
    print_judging(workspace, results, plain=plain)
    for result in results:
        if result.scorecard.error:
            status = result.scorecard.status.replace("_", " ")
            say(f"{result.evaluation.cell}: {status}. {result.scorecard.error}")
    return 0 if all(result.succeeded for result in results) else 1


def write_json(path: Path, value: object) -> None:
    write_atomically(path, json.dumps(value, indent=2, default=str) + "\n")
