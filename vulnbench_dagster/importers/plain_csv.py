"""A table of findings that any script or spreadsheet can write: file, line, CWE, message."""

import re
from typing import Any

from vulnbench_dagster.core.findings import Finding
from vulnbench_dagster.importers.base import Document, Importer, Report
from vulnbench_dagster.importers.fields import line_number, severity, typed_cwes, verdict
from vulnbench_dagster.places.spellings import file_place
from vulnbench_dagster.plumbing.tables import Table, find_table, truth_value

COLUMNS = {
    "file": ("path", "filename", "filepath"),
    "line": ("startline", "linenumber", "lineno", "lines", "firstline", "linestart", "beginline"),
    "end_line": ("lastline", "lineend"),
    "location": ("place",),
    "cwe": ("cwes", "cweid", "issuecwe"),
    "message": ("description", "issuetext"),
    "url": (),
    "method": (),
    "parameter": ("param",),
    "severity": ("issueseverity",),
    "rule": ("ruleid", "testid"),
    "verdict": (),
}
# A row is dismissed by a yes under one of these headings, or by one of these words in a column of states.
_DISMISSALS = (
    "muted",
    "falsepositive",
    "falsep",
    "fp",
    "suppressed",
    "ignored",
    "dismissed",
    "notexploitable",
    "notanissue",
)
_STATES = ("verdict", "status", "state", "triage", "triagestatus", "triagestate", "resolution", "disposition")
_WITH_MARKS = {
    **dict.fromkeys(_STATES, ()),
    **{name: (f"is{name}",) for name in _DISMISSALS},
    "vulnerable": ("isvulnerable",),
    **COLUMNS,
}


class PlainCsv(Importer):
    name = "csv"

    def recognises(self, document: Document) -> bool:
        return _table(document) is not None

    def read(self, document: Document) -> Report:
        table = _table(document)
        assert table
        report = Report(tool="csv", is_anonymous=True, findings=[])
        for _, finding in table.parse(document.origin, _unless_dismissed):
            if finding:
                report.findings.append(finding)
            else:
                report.suppressed += 1
        return report


def _table(document: Document) -> Table | None:
    if document.first_character in ("{", "[", "<"):
        return None
    return find_table(
        document.text, _WITH_MARKS, lambda found: "cwe" in found and bool({"file", "url"} & found)
    )


def _unless_dismissed(cells: dict[str, str]) -> Finding | None:
    is_marked = any(truth_value(cells[name]) for name in _DISMISSALS if cells.get(name, "") not in ("", "-"))
    is_marked |= cells.get("vulnerable", "") not in ("", "-") and not truth_value(cells["vulnerable"])
    states = (re.sub("[^a-z]", "", cells[name].lower()) for name in _STATES if name in cells)
    return None if is_marked or any(state in _DISMISSALS for state in states) else _finding(cells)


def _finding(cells: dict[str, str]) -> Finding:
    if "cwe" not in cells:
        raise ValueError("the row ends before its CWE cell")
    if not cells.get("file") and not cells.get("url"):
        raise ValueError("the row names no file or URL")
    if cells.get("file", "").lower().rstrip(":") in ("total", "totals", "sum"):
        raise ValueError("a row of totals is no finding; delete it")
    return Finding(
        **_place(cells),
        url=cells.get("url") or None,
        method=cells.get("method") or None,
        parameter=cells.get("parameter") or None,
        cwes=typed_cwes(cells["cwe"]),
        message=cells.get("message", ""),
        severity=severity(cells.get("severity")),
        verdict=verdict(cells.get("verdict")),
        rule_id=cells.get("rule") or None,
    )


def _place(cells: dict[str, str]) -> dict[str, Any]:
    """The line may be in a column of its own, or in a place such as `a.py:38`."""
    file, location = cells.get("file", ""), cells.get("location", "")
    own = _with_line(file)
    spelt = own or _with_line(location) or _with_line(f"{file}:{location}")
    first, _, last = cells.get("line", "").partition("-")
    if last and not first:
        raise ValueError(f"-{last} is not a line number")
    return {
        "file": own.get("file") or file or None,
        "line": line_number(first) or (spelt.get("line") if file else None),
        "end_line": line_number(last or cells.get("end_line")) or (spelt.get("end_line") if file else None),
    }


def _with_line(text: str) -> dict[str, Any]:
    place = file_place(text) if re.search(r"[1-9]\d*\W?$", text) else None
    return place if place and place["line"] else {}
