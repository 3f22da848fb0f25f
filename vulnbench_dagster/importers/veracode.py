"""Veracode's findings as its REST API and its pipeline scan give them, and its detailed XML report."""

from typing import Any

from vulnbench_dagster.core.errors import BadInput
from vulnbench_dagster.core.findings import Finding
from vulnbench_dagster.importers.base import Document, Importer, Report
from vulnbench_dagster.importers.fields import cwes, line_number
from vulnbench_dagster.importers.markup import plain

_LEVELS = {"0": "info", "1": "low", "2": "low", "3": "medium", "4": "high", "5": "critical"}


class VeracodeJson(Importer):
    name = "veracode-json"

    def recognises(self, document: Document) -> bool:
        fields, items = document.fields, _items(document)
        if isinstance(items, list) and items:
            first = items[0] if isinstance(items[0], dict) else {}
            return "finding_details" in first or {"issue_type_id", "files"} <= first.keys()
        return {"findings", "pipeline_scan"} <= fields.keys() or (
            fields.keys() == {"_links", "page"} and "veracode" in str(fields["_links"])
        )

    def read(self, document: Document) -> Report:
        items, report = _items(document) or [], Report(tool="veracode", findings=[])
        if (status := document.fields.get("scan_status", "SUCCESS")) != "SUCCESS":
            raise BadInput(f"{document.origin} records a Veracode scan that ended as {status}.")
        in_source = [item for item in items if item.get("scan_type") != "SCA"]
        if items and not in_source:
            raise BadInput(f"{document.origin} holds only findings in dependencies. Labels are in source.")
        for item in in_source:
            state = item.get("finding_status") or {}
            is_mitigated = state.get("resolution_status") == "APPROVED"
            if is_mitigated or state.get("status") != "CLOSED":
                read = _of_platform if "finding_details" in item else _of_pipeline
                report.add(read(item), is_suppressed=is_mitigated)
        if others := len(items) - len(in_source):
            report.notes.append(f"{others} finding(s) in dependencies are left out.")
        report.check_listed(len(items), document.fields.get("page", {}).get("total_elements"))
        return report


class VeracodeXml(Importer):
    name = "veracode-xml"

    def recognises(self, document: Document) -> bool:
        return document.root_tag == "detailedreport"

    def read(self, document: Document) -> Report:
        root = document.xml
        version = next((each.get("engine_version") for each in root.iterfind("static-analysis")), None)
        report = Report(tool="veracode", version=version, findings=[])
        for flaw in (each.attrib for each in root.iterfind("severity/category/cwe/*/flaw")):
            if flaw.get("remediation_status") == "Fixed":
                continue
            folder, name = flaw.get("sourcefilepath", "").rstrip("/"), flaw.get("sourcefile")
            finding = _finding(
                flaw,
                file=f"{folder}/{name}" if folder and name else name,
                line=line_number(flaw.get("line", "").removeprefix("-1")),
                url=flaw.get("url"),
                parameter=flaw.get("vuln_parameter") or None,
                cwes=cwes(flaw["cweid"]),
                title=flaw.get("categoryname"),
            )
            report.add(finding, is_suppressed=flaw.get("mitigation_status") == "accepted")
        if others := len(root.findall("software_composition_analysis//vulnerability")):
            report.notes.append(f"{others} finding(s) in dependencies are left out.")
        return report


def _items(document: Document) -> Any:
    embedded = document.fields.get("_embedded")
    return (embedded if isinstance(embedded, dict) else document.fields).get("findings")


def _of_platform(item: dict[str, Any]) -> Finding:
    details = item["finding_details"]
    return _finding(
        item | details,
        file=details.get("file_path"),
        line=line_number(str(details.get("file_line_number") or "").removeprefix("-1")),
        url=details.get("url"),
        parameter=details.get("vulnerable_parameter") or None,
        cwes=cwes((details.get("cwe") or {}).get("id")),
        title=(details.get("finding_category") or {}).get("name"),
    )


def _of_pipeline(item: dict[str, Any]) -> Finding:
    place = item["files"]["source_file"]
    return _finding(
        item | {"description": item.get("display_text")},
        file=place["file"],
        line=line_number(place.get("line")),
        cwes=cwes(item.get("cwe_id")),
        title=item.get("issue_type"),
    )


def _finding(item: dict[str, Any], **known: Any) -> Finding:
    level = _LEVELS.get(str(item.get("severity")))
    return Finding(message=plain(item.get("description")), severity=level, tool="veracode", **known)
