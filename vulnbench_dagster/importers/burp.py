"""Burp Suite's XML report, and the JSON of its REST and GraphQL APIs."""

import re
from base64 import b64decode
from typing import Any
from xml.etree.ElementTree import Element

from vulnbench_dagster.core.findings import Finding, Unit
from vulnbench_dagster.importers.base import WHOLE_RUN, Document, Importer, Report
from vulnbench_dagster.importers.fields import cwes, keyword
from vulnbench_dagster.importers.markup import linked_cwes, plain
from vulnbench_dagster.importers.rule_cwes import cwe_of_rule

_CONFIDENCE = {"certain": 1.0, "firm": 0.6, "tentative": 0.3}
# As in `/find [q parameter]` or `/find [Referer HTTP header]`.
_INSERTION_POINT = re.compile(r" \[(\S+) (?:(?:JSON|XML|multipart) parameter|parameter|cookie|HTTP header)\b")


class BurpXml(Importer):
    name = "burp-xml"

    def recognises(self, document: Document) -> bool:
        return document.root_tag == "issues" and "burpVersion" in document.text[:65536]

    def read(self, document: Document) -> Report:
        report = Report(tool="burp", version=document.xml.get("burpVersion"), findings=[])
        for issue in document.xml.iterfind("issue"):
            texts = {child.tag: child.text or "" for child in issue}
            _add(report, texts, _method(issue))
        return report


class BurpJson(Importer):
    name = "burp-json"

    def recognises(self, document: Document) -> bool:
        return "issue_events" in document.fields

    def read(self, document: Document) -> Report:
        fields, report = document.fields, Report(tool="burp", findings=[])
        # A later event on an issue updates it, or takes it back.
        events = {
            event["issue"].get("serial_number", n): event for n, event in enumerate(fields["issue_events"])
        }
        for issue in (event["issue"] for event in events.values() if event.get("type") != "issue_resolved"):
            texts = {
                "type": str(int(issue["type_index"])),
                "name": issue.get("name"),
                "host": issue["origin"],
                "path": issue.get("path", ""),
                "location": issue.get("caption", ""),
                "severity": issue["severity"],
                "confidence": issue.get("confidence", ""),
                "issueDetail": issue.get("description"),
            }
            _add(report, texts, _method_of_evidence(issue.get("evidence") or []))
        if (status := keyword(fields.get("scan_status", "succeeded"))) != "succeeded":
            report.problems.append(Unit(WHOLE_RUN, "failed", f"Burp had not finished: its scan was {status}"))
        return report


class BurpGraphQl(Importer):
    """The issues of a scan, as Burp Suite DAST's GraphQL API gives them, in a list named `Issues`."""

    name = "burp-graphql"

    def recognises(self, document: Document) -> bool:
        match document.fields.get("Issues"):
            case [{"issue_type": _, "origin": _}, *_]:
                return True
        return False

    def read(self, document: Document) -> Report:
        report = Report(tool="burp", findings=[])
        for issue in document.fields["Issues"]:
            kind = issue["issue_type"]
            texts = {
                "type": str(kind.get("type_index") or "") or None,
                "name": kind.get("name"),
                "host": issue["origin"] or "",
                "path": issue["path"] or "",
                "severity": issue["severity"] or "",
                "confidence": issue.get("confidence") or "",
                "issueDetail": issue.get("description_html"),
                "vulnerabilityClassifications": kind.get("vulnerability_classifications_html"),
            }
            _add(report, texts, None)
        return report


def _add(report: Report, issue: dict[str, Any], method: str | None) -> None:
    level = keyword(issue["severity"]).replace("_", " ")
    point = _INSERTION_POINT.search(issue.get("location", ""))
    listed = issue.get("vulnerabilityClassifications")
    finding = Finding(
        url=issue["host"] + issue["path"] or None,
        method=method,
        parameter=point[1] if point else None,
        # Burp lists a family of CWEs for each issue type, the broadest often first.
        cwes=cwes([*cwe_of_rule("burp", issue["type"]), *(linked_cwes(listed) or cwes(plain(listed)))]),
        title=issue.get("name"),
        message=plain(issue.get("issueDetail")),
        severity="info" if level == "information" else level or None,
        confidence=_CONFIDENCE.get(issue.get("confidence", "").lower()),
        tool="burp",
        rule_id=issue["type"],
    )
    report.add(finding, is_suppressed=level == "false positive")


def _method(issue: Element) -> str | None:
    return next((request.get("method") for request in issue.iterfind("requestresponse/request")), None)


def _method_of_evidence(evidence: list[dict[str, Any]]) -> str | None:
    requests = (each.get("request_response", {}).get("request") for each in evidence)
    start = next((request[0].get("data", "") for request in requests if request), "")
    found = re.match(rb"([A-Z]+) ", b64decode(start[:12]))
    return found[1].decode() if found else None
