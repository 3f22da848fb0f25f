import json

from vulnbench_dagster.importers import parse_report
from vulnbench_dagster.importers.base import Document

ENTRY = {
    "method": "GET",
    "path": "/shop/a",
    "info": "Injection",
    "level": 4,
    "parameter": "q",
    "module": "sql",
}
REPORT = {
    "classifications": {
        "SQL Injection": {"desc": "Unlike CWE-20.", "ref": {"OWASP: Top 10": "", "CWE-89: Improper ...": ""}},
        "Secure Flag cookie": {"ref": {"OWASP: Secure Cookie Attribute": ""}},
        "Fingerprint web server": {"ref": None},
    },
    "vulnerabilities": {
        "SQL Injection": [ENTRY],
        "Secure Flag cookie": [ENTRY | {"parameter": None, "level": 1, "module": "cookieflags"}],
        "Fingerprint web server": [ENTRY | {"parameter": "", "level": 0, "module": "wapp"}],
    },
    "anomalies": {"Internal Server Error": [ENTRY]},
    "infos": {"target": "http://127.0.0.1:3000/shop/", "version": "Wapiti 3.3.2", "crawled_pages_nbr": 4},
}


def read(content):
    return parse_report(Document("report", json.dumps(content)))


def test_vulnerabilities_are_findings_and_anomalies_are_not():
    report = read(REPORT)
    assert (report.tool, report.version, report.problems) == ("wapiti", "3.3.2", [])
    assert {(f.method, f.url, f.tool) for f in report.findings} == {
        ("GET", "http://127.0.0.1:3000/shop/a", "wapiti")
    }
    assert [(f.cwes, f.parameter, f.severity, f.rule_id) for f in report.findings] == [
        ((89,), "q", "critical", "sql"),
        ((614,), None, "low", "cookieflags"),
        ((), None, "info", "wapp"),
    ]
    assert "anomalies" in report.notes[0]


def test_a_scan_that_reached_no_page_is_not_clean():
    report = read(REPORT | {"vulnerabilities": {}, "infos": REPORT["infos"] | {"crawled_pages_nbr": 0}})
    assert [unit.status for unit in report.problems] == ["failed"]
