"""`--scan-in`: a saved scan or any tool's report, in place of a live scan."""

from dataclasses import replace

from vulnbench_dagster.core.errors import BadInput
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.engine.scope import Scope
from vulnbench_dagster.importers import read_report
from vulnbench_dagster.importers.base import WHOLE_RUN, Report
from vulnbench_dagster.places.paths import PathIndex
from vulnbench_dagster.scanners.base import Needs


def report_for(workspace: Workspace, name: str, scope: Scope, needs: Needs) -> Report:
    """What the report says of the files in scope. One that does not cover them all is refused."""
    report = read_report(path := workspace.locate(name), workspace)
    if needs == "url":
        if report.findings and not any(finding.url for finding in report.findings):
            raise BadInput(f"{path} is not the report of a dynamic scan: no finding has a URL.")
        return report
    resolve, wanted = PathIndex(scope.corpus.all_files).resolve, set(scope.files)
    if report.scanned is not None:
        covered = {
            resolve(name) for name in (*report.scanned, *(problem.unit for problem in report.problems))
        }
        if missing := sorted(wanted - covered):
            raise BadInput(
                f"The scan in {path} does not cover {len(missing)} of the {len(wanted)} files to examine, "
                f"such as {missing[0]}. Use the --sample and --sample-seed that it was made with."
            )
    placed = [
        replace(each, file=file, unit=None) for each in report.findings if (file := resolve(each.file or ""))
    ]
    if report.findings and not placed and report.scanned is None:
        raise BadInput(f"None of the findings in {path} is in a file under {scope.corpus.root}.")
    problems = [replace(problem, unit=resolve(problem.unit) or problem.unit) for problem in report.problems]
    return replace(
        report,
        findings=[finding for finding in placed if finding.file in wanted],
        problems=[problem for problem in problems if problem.unit in wanted or problem.unit == WHOLE_RUN],
        scanned=scope.files,
    )
