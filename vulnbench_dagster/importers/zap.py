"""ZAP's traditional XML and JSON reports, and the list of alerts that its API gives."""

import re
from collections.abc import Mapping
from typing import Any
from xml.etree.ElementTree import Element

from vulnbench_dagster.core.findings import Finding, Unit
from vulnbench_dagster.importers.base import WHOLE_RUN, Document, Importer, Report
from vulnbench_dagster.importers.fields import cwes, severity

Fields = Mapping[str, Any]

# Reports give these two as codes, and the API as words.
_RISKS = {"0": "info", "1": "low", "2": "medium", "3": "high"}
_CONFIDENCE = {
    "1": 0.3,
    "2": 0.6,
    "3": 0.9,
    "4": 1.0,
    "Low": 0.3,
    "Medium": 0.6,
    "High": 0.9,
    "Confirmed": 1.0,
}
_FALSE_POSITIVE = ("0", "False Positive")
_SYSTEMIC_LIMIT = 5
_PARAGRAPH = re.compile(r"(?:</?p>)+")


class ZapXml(Importer):
    name = "zap-xml"

    def recognises(self, document: Document) -> bool:
        return document.root_tag == "OWASPZAPReport"

    def read(self, document: Document) -> Report:
        root = document.xml
        alerts = [
            _children(item)
            | {"instances": [_children(found) for found in item.iterfind("instances/instance")]}
            for item in root.iterfind("site/alerts/alertitem")
        ]
        return _report(alerts, root.get("version"), reached=root.find("site") is not None)


class ZapJson(Importer):
    name = "zap-json"

    def recognises(self, document: Document) -> bool:
        keys = document.fields.keys()
        # GitLab's older DAST reports keep ZAP's keys beside their own.
        return "site" in keys and "vulnerabilities" not in keys and any(key.startswith("@") for key in keys)

    def read(self, document: Document) -> Report:
        sites = document.fields["site"]
        sites = [sites] if isinstance(sites, dict) else sites
        all_failed = any(
            insight.get("key") == "insight.network.failure" and str(insight.get("statistic")) == "100"
            for insight in document.fields.get("insights", [])
        )
        alerts = [alert for site in sites for alert in site["alerts"]]
        return _report(alerts, _text(document.fields, "@version"), reached=bool(sites) and not all_failed)


class ZapAlerts(Importer):
    """The reply of `alert/view/alerts`, which is also the raw output of a live scan."""

    name = "zap-alerts"

    def recognises(self, document: Document) -> bool:
        alerts = document.fields.get("alerts")
        return isinstance(alerts, list) and all("pluginId" in alert for alert in alerts[:1])

    def read(self, document: Document) -> Report:
        return _report(document.fields["alerts"], _text(document.fields, "version"), reached=True)


def _report(alerts: list[Any], version: str | None, *, reached: bool) -> Report:
    report = Report(tool="zap", version=version, findings=[])
    unlisted, capped = 0, []
    for alert in alerts:
        # The API, and reports from before ZAP 2.5, give each place as an alert of its own.
        places = alert.get("instances") or [alert]
        if _text(alert, "confidence") in _FALSE_POSITIVE:
            report.suppressed += len(places)
        else:
            report.findings += _findings(alert, places)
            unlisted += max(int(alert.get("count") or 0) - len(places), 0)
            # Some versions mark every alert of a systemic rule, also one that stayed under the limit.
            if (_text(alert, "systemic") or "").lower() == "true" and len(places) >= _SYSTEMIC_LIMIT:
                capped.append(_text(alert, "name", "alert"))
    if unlisted:
        report.notes.append(f"The report counts {unlisted} more alert instances than it lists.")
    if capped:
        reason = (
            f"ZAP lists only the first instances of {len(capped)} systemic alert(s), such as {capped[0]!r}. "
            "Start it with -config alert.systemicLimit=0."
        )
        report.problems.append(Unit(WHOLE_RUN, "truncated", reason))
    if not (reached or alerts):
        report.problems.append(Unit(WHOLE_RUN, "failed", "ZAP reached no site."))
    return report


def _findings(alert: Fields, places: list[Fields]) -> list[Finding]:
    message = _PARAGRAPH.sub(" ", _text(alert, "desc", "description") or "").strip()
    risk = _text(alert, "riskcode", "risk") or ""
    return [
        Finding(
            url=str(place["url"] if "url" in place else place["uri"]),
            method=_text(place, "method"),
            parameter=_text(place, "param"),
            cwes=cwes(alert.get("cweid")),
            title=_text(alert, "name", "alert"),
            message=message,
            severity=severity(_RISKS.get(risk, risk)),
            confidence=_CONFIDENCE.get(_text(alert, "confidence") or ""),
            evidence=_evidence(place),
            tool="zap",
            rule_id=_text(alert, "pluginid", "pluginId"),
        )
        for place in places
    ]


def _evidence(place: Fields) -> str | None:
    parts = {
        "Attack": _text(place, "attack"),
        "Evidence": _text(place, "evidence"),
        "Other": _text(place, "otherinfo", "other"),
    }
    return "\n".join(f"{name}: {text}" for name, text in parts.items() if text) or None


def _text(fields: Fields, *spellings: str) -> str | None:
    return next((str(fields[key]) for key in spellings if fields.get(key) not in (None, "")), None)


def _children(element: Element) -> dict[str, Any]:
    return {child.tag: (child.text or "").strip() for child in element}
