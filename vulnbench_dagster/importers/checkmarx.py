"""Checkmarx's XML, and the static results in the JSON of Checkmarx One."""

from collections.abc import Sequence
from typing import Any
from xml.etree.ElementTree import Element

from vulnbench_dagster.core.findings import Finding, Unit
from vulnbench_dagster.importers.base import WHOLE_RUN, Document, Importer, Report
from vulnbench_dagster.importers.fields import cwes, keyword, line_number, severity
from vulnbench_dagster.places.paths import stem

Node = tuple[str | None, Any]
"""A file and a line."""


class CheckmarxXml(Importer):
    name = "checkmarx-xml"

    def recognises(self, document: Document) -> bool:
        return document.root_tag == "CxXMLResults"

    def read(self, document: Document) -> Report:
        root = document.xml
        report = Report(tool="checkmarx", version=root.get("CheckmarxVersion"), findings=[])
        for query in root.iterfind("Query"):
            for result in query.iterfind("Result"):
                level = result.get("Severity") or query.get("Severity")
                report.add(
                    _finding(query.attrib["name"], query.get("cweId"), level, _path(result)),
                    is_suppressed=result.get("FalsePositive") == "True" or result.get("state") == "1",
                )
        if root.get("FilesScanned") == "0":
            report.problems.append(Unit(WHOLE_RUN, "failed", "Checkmarx examined no file"))
        return report


class CheckmarxJson(Importer):
    """What `cx results show` writes, and the scan report that lists results by language."""

    name = "checkmarx-json"

    def recognises(self, document: Document) -> bool:
        fields = document.fields
        is_scan_report = isinstance(fields.get("scanResults"), dict) and "sast" in fields["scanResults"]
        results = fields.get("results")
        if isinstance(results, list) and results:
            return isinstance(results[0], dict) and "similarityId" in results[0]
        return is_scan_report or {"results", "totalCount", "scanID"} <= fields.keys()

    def read(self, document: Document) -> Report:
        fields, report = document.fields, Report(tool="checkmarx", findings=[])
        if "scanResults" in fields:
            if not (static := fields["scanResults"]["sast"]):
                raise ValueError("it holds no SAST scan")
            queries = [query for language in static["languages"] or () for query in language["queries"]]
            for query in queries:
                for item in query["vulnerabilities"]:
                    _add(report, item, query["queryName"], item.get("cweId"), item["nodes"])
            return report
        results = fields["results"] or []
        static = [item for item in results if keyword(item["type"]) == "sast"]
        if results and not static:
            raise ValueError("it holds no SAST result, only those on dependencies or infrastructure")
        for item in static:
            cwe = (item.get("vulnerabilityDetails") or {}).get("cweId")
            _add(report, item, item["data"]["queryName"], cwe, item["data"]["nodes"])
        if others := len(results) - len(static):
            report.notes.append(f"{others} result(s) of engines other than SAST are left out.")
        report.check_listed(len(results), fields.get("totalCount"))
        return report


def _path(result: Element) -> list[Node]:
    nodes = [(node.findtext("FileName"), node.findtext("Line")) for node in result.iterfind("Path/PathNode")]
    return nodes or [(result.get("FileName"), result.get("Line"))]


def _add(report: Report, item: dict[str, Any], query: str, cwe: object, nodes: list[dict[str, Any]]) -> None:
    path = [(node["fileName"], node["line"]) for node in nodes]
    is_dismissed = str(item.get("state")).upper().replace(" ", "_") == "NOT_EXPLOITABLE"
    report.add(_finding(query, cwe, item.get("severity"), path), is_suppressed=is_dismissed)


def _finding(query: str, cwe: object, level: str | None, path: Sequence[Node]) -> Finding:
    """A path runs from where the input enters to the sink, and the bug is at the sink."""
    (source, source_line), (file, line) = path[0], path[-1]
    return Finding(
        file=file or None,
        line=line_number(line),
        # A test case whose input reaches a sink in a shared helper is still the case that is flagged.
        case_id=stem(source) if source and source != file else None,
        cwes=cwes(cwe),
        title=query.replace("_", " "),
        evidence=f"The input enters at {source}:{source_line}." if len(path) > 1 else None,
        severity="info" if level == "Information" else severity(level),
        tool="checkmarx",
        rule_id=query,
    )
