"""Wapiti's JSON and XML reports."""

from typing import Any
from urllib.parse import urlsplit
from xml.etree.ElementTree import Element

from vulnbench_dagster.core.findings import Finding, Unit
from vulnbench_dagster.importers.base import WHOLE_RUN, Document, Importer, Report
from vulnbench_dagster.importers.fields import cwes

_LEVELS = {0: "info", 1: "low", 2: "medium", 3: "high", 4: "critical"}
# Wapiti's references name no CWE for these classes, though each is exactly one CWE.
_UNREFERENCED = {"Secure Flag cookie": (614,), "HttpOnly Flag cookie": (1004,)}


class WapitiJson(Importer):
    name = "wapiti"

    def recognises(self, document: Document) -> bool:
        return {"classifications", "vulnerabilities", "infos"} <= document.fields.keys()

    def read(self, document: Document) -> Report:
        return self._report(document.fields)

    def _report(self, fields: dict[str, Any]) -> Report:
        infos = fields["infos"]
        target = urlsplit(infos["target"])
        report = Report(
            tool="wapiti",
            version=str(infos.get("version", "")).removeprefix("Wapiti ") or None,
            findings=[
                _finding(f"{target.scheme}://{target.netloc}", name, fields["classifications"][name], entry)
                for name, entries in fields["vulnerabilities"].items()
                for entry in entries
            ],
        )
        if infos.get("crawled_pages_nbr") == 0:
            report.problems.append(Unit(WHOLE_RUN, "failed", "Wapiti reached no page."))
        if anomalies := sum(map(len, fields.get("anomalies", {}).values())):
            report.notes.append(
                f"Wapiti's anomalies (server errors, time-outs) are no findings: {anomalies}."
            )
        if repeats := sum(fields.get("suppressed_findings", {}).values()):
            report.notes.append(f"Wapiti left {repeats} repeats of its passive alerts out of its report.")
        return report


class WapitiXml(WapitiJson):
    name = "wapiti-xml"

    def recognises(self, document: Document) -> bool:
        return document.root_tag == "report" and ">wapiti</info>" in document.text[:4096]

    def read(self, document: Document) -> Report:
        root = document.xml
        infos = {info.get("name"): info.text or "" for info in root.iterfind("report_infos/info")}
        classes = {each.attrib["name"]: each for each in root.iterfind("vulnerabilities/vulnerability")}
        pages = infos.get("crawledPagesNbr") or infos.get("crawledPages")
        return self._report(
            {
                "infos": {
                    "target": infos["target"],
                    "version": infos.get("generatorVersion", ""),
                    "crawled_pages_nbr": 0 if pages == "0" else None,
                },
                "classifications": {
                    name: {"ref": [title.text for title in each.iterfind("references/reference/title")]}
                    for name, each in classes.items()
                },
                "vulnerabilities": {
                    name: [_entry(entry) for entry in each.iterfind("entries/entry")]
                    for name, each in classes.items()
                },
                "anomalies": {"all": root.findall("anomalies/anomaly/entries/entry")},
            }
        )


def _entry(element: Element) -> dict[str, Any]:
    return {child.tag: child.text for child in element} | {"level": int(element.findtext("level") or -1)}


def _finding(origin: str, name: str, classification: dict[str, Any], entry: dict[str, Any]) -> Finding:
    return Finding(
        url=origin + entry["path"],
        method=str(entry["method"]),
        parameter=str(entry.get("parameter") or "") or None,
        cwes=cwes(list(classification.get("ref") or ())) or _UNREFERENCED.get(name, ()),
        title=name,
        message=str(entry.get("info") or ""),
        severity=_LEVELS.get(entry.get("level", -1)),
        evidence=str(entry.get("http_request") or "") or None,
        tool="wapiti",
        rule_id=str(entry.get("module") or name),
    )
