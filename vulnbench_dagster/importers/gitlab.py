"""GitLab's security reports for SAST and DAST, whichever scanner wrote them."""

from typing import Any

from vulnbench_dagster.core.errors import BadInput
from vulnbench_dagster.core.findings import Finding, Unit
from vulnbench_dagster.importers.base import WHOLE_RUN, Document, Importer, Report
from vulnbench_dagster.importers.fields import CONFIDENCE, cwes, keyword, line_number, severity

_OF_DEPENDENCIES = ("dependency_scanning", "container_scanning", "cluster_image_scanning")


class GitLab(Importer):
    name = "gitlab"

    def recognises(self, document: Document) -> bool:
        items = document.fields.get("vulnerabilities")
        if not isinstance(items, list):
            return False
        if items:
            return isinstance(items[0], dict) and {"identifiers", "location"} <= items[0].keys()
        scan = document.fields.get("scan")
        return "remediations" in document.fields or (isinstance(scan, dict) and "scanner" in scan)

    def read(self, document: Document) -> Report:
        items, scan = document.fields["vulnerabilities"], document.fields.get("scan") or {}
        is_web = any("hostname" in item["location"] for item in items[:1])
        kind = keyword(scan.get("type")) or ("dast" if is_web else "sast")
        if kind in _OF_DEPENDENCIES:
            raise BadInput(f"{document.origin} is a {kind} report, about dependencies. Labels are in source.")
        tool = f"gitlab-{kind}"
        report = Report(tool=tool, version=(scan.get("scanner") or {}).get("version") or None, findings=[])
        for item in items:
            flags = [flag.get("type") for flag in item.get("flags") or ()]
            report.add(_finding(item, tool), is_suppressed="flagged-as-likely-false-positive" in flags)
        if keyword(scan.get("status")) == "failure":
            report.problems.append(Unit(WHOLE_RUN, "failed", "the report says that the scan failed"))
        return report


def _finding(item: dict[str, Any], tool: str) -> Finding:
    place, identifiers = item["location"], item["identifiers"]
    weaknesses = [each for each in identifiers if each["type"].lower() == "cwe"]
    is_web = "hostname" in place
    return Finding(
        file=place.get("file"),
        line=line_number(place.get("start_line")),
        end_line=line_number(place.get("end_line")),
        url=place["hostname"] + place.get("path", "") if is_web else None,
        # In source, `method` is a function's name.
        method=(place.get("method") or None) if is_web else None,
        parameter=place.get("param") or None,
        # Some analysers put their rule in `value`, and the CWE only in `name`.
        cwes=cwes([each.get(key) for each in weaknesses for key in ("value", "name")]),
        title=item.get("name") or item.get("message"),
        message=item.get("description") or "",
        severity=severity(item.get("severity")),
        confidence=CONFIDENCE.get(str(item.get("confidence")).upper()),
        tool=tool,
        rule_id=next((str(each["value"]) for each in identifiers if each not in weaknesses), None),
    )
