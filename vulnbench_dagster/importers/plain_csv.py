"""A table of findings that any script or spreadsheet can write: file, line, CWE, message."""

from vulnbench_dagster.core.findings import Finding
from vulnbench_dagster.importers.base import Document, Importer, Report
from vulnbench_dagster.importers.fields import line_number, severity, typed_cwes, verdict
from vulnbench_dagster.plumbing.tables import Table, find_table

COLUMNS = {
    "file": ("path", "filename", "filepath"),
    "line": ("startline", "linenumber", "lineno"),
    "cwe": ("cwes", "cweid", "issuecwe"),
    "message": ("description", "issuetext"),
    "url": (),
    "method": (),
    "parameter": ("param",),
    "severity": ("issueseverity",),
    "rule": ("ruleid", "testid"),
    "verdict": (),
}


class PlainCsv(Importer):
    name = "csv"

    def recognises(self, document: Document) -> bool:
        return _table(document) is not None

    def read(self, document: Document) -> Report:
        table = _table(document)
        assert table
        findings = [finding for _, finding in table.parse(document.origin, _finding)]
        return Report(tool="csv", is_anonymous=True, findings=findings)


def _table(document: Document) -> Table | None:
    if document.first_character in ("{", "[", "<"):
        return None
    return find_table(document.text, COLUMNS, lambda found: "cwe" in found and bool({"file", "url"} & found))


def _finding(cells: dict[str, str]) -> Finding:
    if "cwe" not in cells:
        raise ValueError("the row ends before its CWE cell")
    if not cells.get("file") and not cells.get("url"):
        raise ValueError("the row names no file or URL")
    if cells.get("file", "").lower().rstrip(":") in ("total", "totals", "sum"):
        raise ValueError("a row of totals is no finding; delete it")
    first, _, last = cells.get("line", "").partition("-")
    if last and not first:
        raise ValueError(f"-{last} is not a line number")
    return Finding(
        file=cells.get("file") or None,
        line=line_number(first),
        end_line=line_number(last),
        url=cells.get("url") or None,
        method=cells.get("method") or None,
        parameter=cells.get("parameter") or None,
        cwes=typed_cwes(cells["cwe"]),
        message=cells.get("message", ""),
        severity=severity(cells.get("severity")),
        verdict=verdict(cells.get("verdict")),
        rule_id=cells.get("rule") or None,
    )
