"""A scanner's report as an outcome."""

from dataclasses import replace

from vulnbench_dagster.core.findings import Outcome, Unit
from vulnbench_dagster.importers.base import WHOLE_RUN, Report
from vulnbench_dagster.importers.fields import endpoint


def outcome_of(report: Report) -> Outcome:
    """One unit for each file or endpoint that the tool examined, flagged, or could not finish."""
    findings = [
        replace(each, unit=each.unit or each.file or endpoint(each.url) or WHOLE_RUN)
        for each in report.findings
    ]
    names = [*(report.scanned or ()), *(each.unit for each in findings if each.unit)]
    units = {name: Unit(name) for name in names} | {problem.unit: problem for problem in report.problems}
    return Outcome(findings, list(units.values()) or [Unit(WHOLE_RUN)])
