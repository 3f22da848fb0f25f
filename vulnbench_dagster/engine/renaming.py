"""Carries reports and outcomes between the real target and the view that detectors have of it."""

from collections.abc import Callable
from dataclasses import replace

from vulnbench_dagster.core.findings import Finding, Outcome
from vulnbench_dagster.core.source import View
from vulnbench_dagster.importers.base import Report


def concealed(report: Report, view: View) -> Report:
    return _renamed(report, view.conceal, view.conceal_unit)


def revealed(report: Report, view: View) -> Report:
    return _renamed(report, view.reveal, view.reveal_unit)


def revealed_outcome(outcome: Outcome, view: View) -> Outcome:
    """In one order, whatever the order in which the work ended."""
    units = sorted(
        (replace(each, unit=view.reveal_unit(each.unit)) for each in outcome.units),
        key=lambda each: each.unit,
    )
    findings = sorted(map(view.reveal, outcome.findings), key=lambda each: (each.unit or "", each.line or 0))
    return Outcome(findings, units)


def _renamed(report: Report, finding: Callable[[Finding], Finding], unit: Callable[[str], str]) -> Report:
    return replace(
        report,
        findings=list(map(finding, report.findings)),
        scanned=None if report.scanned is None else tuple(map(unit, report.scanned)),
        problems=[replace(problem, unit=unit(problem.unit)) for problem in report.problems],
    )
