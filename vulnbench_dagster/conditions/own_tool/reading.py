"""Reads a tool's output as a report on the files that it was given."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from vulnbench_dagster.conditions.own_tool.command import Command
from vulnbench_dagster.conditions.own_tool.runs import Run
from vulnbench_dagster.conditions.own_tool.task import findings_file
from vulnbench_dagster.core.errors import BadInput, CellFailed
from vulnbench_dagster.core.findings import Finding
from vulnbench_dagster.core.source import View
from vulnbench_dagster.importers import parse_report
from vulnbench_dagster.importers.base import Document, Report
from vulnbench_dagster.places.roots import line_up
from vulnbench_dagster.plumbing.secrets import redact, secrets


def report_of(command: Command, run: Run, kept: Path, view: View) -> Report:
    """In the view's names, and with no secret."""
    try:
        return _redacted(_read(command, run, kept, view), view)
    except BadInput as error:
        advice = " It runs again once it changes, or with --fresh." if run.output.strip() else ""
        raise CellFailed(f"{error}{advice}") from None


def _read(command: Command, run: Run, kept: Path, view: View) -> Report:
    name = command.name
    document = Document(f"The output of {name} ({kept})", run.output)
    is_agent = command.tool.uses("task")
    report = findings_file(document, name) if is_agent else parse_report(document, command.workspace)
    if report.scanned == ():
        raise BadInput(f"{name} says that it examined no file.")
    report = _placed(report, view, run.source)
    named = {each.file for each in report.findings if each.file}
    if named and named.isdisjoint(view.files):
        raise BadInput(
            f"No finding of {name} is in a file that it was given: "
            f"one is in {min(named)}. Its output is in {kept}."
        )
    return report


def _placed(report: Report, view: View, source: str) -> Report:
    shown = set(view.files)
    files = [finding.file for finding in report.findings if finding.file]
    known = line_up([*files, *(report.scanned or ()), *(each.unit for each in report.problems)], view.files)

    def place(path: str) -> str:
        inside = path.rpartition(f"{source}/")[2]
        return inside if inside in shown else known.get(path, inside)

    return replace(
        report,
        findings=[
            replace(each, file=each.file and place(each.file)).with_flow_in(place) for each in report.findings
        ],
        scanned=report.scanned and tuple(map(place, report.scanned)),
        problems=[replace(each, unit=place(each.unit)) for each in report.problems],
    )


def _redacted(report: Report, view: View) -> Report:
    known, shown = secrets(), set(view.files)

    def clean(text: str) -> str:
        return text if text in shown else redact(text, known)

    def finding(each: Finding) -> Finding:
        values = {name: getattr(each, name) for name in Finding.__slots__ if name != "verdict"}
        texts: dict[str, Any] = {name: clean(text) for name, text in values.items() if isinstance(text, str)}
        return replace(each, **texts).with_flow_in(clean)

    return replace(
        report,
        findings=list(map(finding, report.findings)),
        problems=[
            replace(each, unit=clean(each.unit), reason=each.reason and clean(each.reason))
            for each in report.problems
        ],
        notes=list(map(clean, report.notes)),
        version=report.version and clean(report.version),
    )
