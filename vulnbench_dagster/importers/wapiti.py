"""Wapiti's `--format json` report."""

from typing import Any
from urllib.parse import urlsplit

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
        fields, infos = document.fields, document.fields["infos"]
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
