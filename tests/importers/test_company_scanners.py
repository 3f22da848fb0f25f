import json
from zipfile import ZIP_DEFLATED, ZipFile

import pytest

from tests.support.company_reports import COMPANY_REPORTS
from vulnbench_dagster.core.errors import BadInput
from vulnbench_dagster.importers import archives, parse_report, read_report
from vulnbench_dagster.importers.base import WHOLE_RUN, Document


def text_of(name):
    content = COMPANY_REPORTS[name]
    return content if isinstance(content, str) else json.dumps(content)


def read(name, old="", new=""):
    assert old in text_of(name)
    return parse_report(Document("report", text_of(name).replace(old, new)))


def parsed(content):
    return parse_report(Document("report", content if isinstance(content, str) else json.dumps(content)))


def fpr(path, members):
    with ZipFile(path, "w", ZIP_DEFLATED) as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return path


@pytest.mark.parametrize("name", sorted(COMPANY_REPORTS.keys() - {"pmd"}))
def test_the_finding_is_at_the_sink_with_its_cwe(name):
    [finding] = read(name).findings
    assert finding.cwes == (89,)
    assert finding.url == "http://shop/find" or (finding.file.endswith("a/x.py") and finding.line == 20)
    assert not (finding.file and finding.method)


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("burp-json", "1049088", "1049088.0"),
        ("burp-json", "succeeded", "Succeeded"),
        ("checkmarx-json", '"sast"', '"SAST"'),
        ("gitlab", '"sast"', '"SAST "'),
        ("veracode-json", ": 20", ': "20"'),
    ],
)
def test_another_spelling_gives_the_same_report(name, old, new):
    assert read(name, old, new) == read(name)


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("burp-json", '"high"', '"false_positive"'),
        ("burp-xml", ">High<", ">False positive<"),
        ("checkmarx-json", "TO_VERIFY", "NOT_EXPLOITABLE"),
        ("checkmarx-xml", '"False"', '"True"'),
        ("coverity", '"Bug"', '"False Positive"'),
        ("coverity-view", '"Bug"', '"Intentional"'),
        ("gitlab", "[]", '[{"type": "flagged-as-likely-false-positive"}]'),
        ("gosec", "false", "true"),
        ("sonarqube", '"OPEN"', '"RESOLVED", "resolution": "FALSE-POSITIVE"'),
        ("sonarqube", '"OPEN"', '"REVIEWED", "resolution": "SAFE"'),
        ("veracode-json", '"NONE"', '"APPROVED"'),
        ("veracode-xml", '"none"', '"accepted"'),
    ],
)
def test_what_a_person_dismissed_is_counted_and_no_alarm(name, old, new):
    report = read(name, old, new)
    assert (report.findings, report.suppressed) == ([], 1)


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("burp-json", "issue_found", "issue_resolved"),
        ("coverity-view", '"cwe"', '"status": "Fixed", "cwe"'),
        ("sonarqube", '"OPEN"', '"CLOSED", "resolution": "FIXED"'),
        ("spotbugs", "priority=", 'last="3" priority='),
        ("veracode-json", '"OPEN"', '"CLOSED"'),
        ("veracode-xml", "line=", 'remediation_status="Fixed" line='),
    ],
)
def test_a_bug_of_an_earlier_scan_is_no_finding(name, old, new):
    report = read(name, old, new)
    assert (report.findings, report.suppressed) == ([], 0)


@pytest.mark.parametrize(
    ("name", "old", "new", "unit"),
    [
        ("burp-json", "succeeded", "auditing", WHOLE_RUN),
        ("checkmarx-json", '"totalCount": 1', '"totalCount": 9', WHOLE_RUN),
        ("checkmarx-xml", 'Scanned="2"', 'Scanned="0"', WHOLE_RUN),
        ("coverity", '"error": null', '"error": {"errorType": "out of memory"}', WHOLE_RUN),
        ("coverity-view", '"totalRows": 1', '"totalRows": 9', WHOLE_RUN),
        ("gitlab", "success", "failure", WHOLE_RUN),
        ("gosec", "{},", '{"a/y.go": [{"error": "undeclared name"}]},', "a/y.go"),
        ("sonarqube", '"total": 1', '"total": 900', WHOLE_RUN),
        ("spotbugs", "<Errors/>", "<Errors><Error/></Errors>", WHOLE_RUN),
        ("veracode-json", '"total_elements": 1', '"total_elements": 9', WHOLE_RUN),
    ],
)
def test_a_scan_that_did_not_finish_or_one_page_of_many_is_not_whole(name, old, new, unit):
    assert read(name).problems == []
    assert [problem.unit for problem in read(name, old, new).problems] == [unit]


def test_the_other_forms_of_a_tools_report():
    bearer = {"warning": COMPANY_REPORTS["bearer"]["findings"]}
    nodes = [{"fileName": "a/in.py", "line": 3}, {"fileName": "a/x.py", "line": 20}]
    query = {"queryName": "SQL_Injection", "vulnerabilities": [{"cweId": 89, "nodes": nodes}]}
    checkmarx = {"scanResults": {"sast": {"languages": [{"queries": [query]}]}}}
    flaw = {
        "issue_type_id": "taint",
        "cwe_id": "89",
        "files": {"source_file": {"file": "a/x.py", "line": 20}},
    }
    hotspot = {"key": "k", "component": "shop:a/x.py", "line": 20, "message": "Is this SQL query safe?"}
    rules = {
        "py:S1": {"htmlDesc": 'Unlike CWE-79. <a href="https://cwe.mitre.org/data/definitions/89">See</a>'}
    }
    sonar_report = {
        "rules": rules,
        "issues": [{"key": "k", "component": "a/x.py", "line": 20, "rule": "py:S1"}],
    }
    forms = [bearer, checkmarx, {"findings": [flaw]}, {"hotspots": [hotspot]}, sonar_report]
    found = [[(each.file, each.line, each.cwes) for each in parsed(form).findings] for form in forms]
    assert found == [[("a/x.py", 20, (89,))]] * len(forms)


def test_gitlabs_dynamic_report_is_not_taken_for_zaps():
    place = {"hostname": "http://shop", "path": "/find", "method": "GET", "param": "q"}
    item = {"location": place, "identifiers": [{"type": "CWE", "value": "89"}]}
    [finding] = parsed({"@version": "2", "site": [], "vulnerabilities": [item]}).findings
    assert (finding.tool, finding.url, finding.parameter, finding.cwe) == (
        "gitlab-dast",
        "http://shop/find",
        "q",
        89,
    )


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("<!DOCTYPE html><html></html>", "web page"),
        ("<ReportDefinition/>", "Give the FPR"),
        ("<scan-log/>", "starts with <scan-log>"),
        ({}, "does not show that a scan ran"),
        ({"results": [], "error": "no licence"}, "Its keys are 'results', 'error'"),
        ({"findings": [{"scan_type": "SCA", "finding_details": {}}]}, "only findings in dependencies"),
        ('<!DOCTYPE pmd [<!ENTITY a "b">]><pmd>&a;</pmd>', "EntitiesForbidden"),
    ],
)
def test_a_refusal_names_its_cause(content, cause):
    with pytest.raises(BadInput, match=cause):
        parsed(content)


def test_an_fpr_is_its_scan_without_what_the_auditor_suppressed(tmp_path):
    scan = {"audit.fvdl": text_of("fortify")}
    assert read_report(fpr(tmp_path / "a.fpr", scan)) == read("fortify")
    audit = '<Audit xmlns="n"><IssueList><Issue instanceId="I" suppressed="true"/></IssueList></Audit>'
    report = read_report(fpr(tmp_path / "b.fpr", scan | {"audit.xml": audit}))
    assert (report.findings, report.suppressed) == ([], 1)


def test_an_archive_that_is_too_large_cut_off_or_no_fpr_is_refused(tmp_path, monkeypatch):
    whole = fpr(tmp_path / "a.fpr", {"audit.fvdl": text_of("fortify")}).read_bytes()
    for length in range(4, len(whole), 7):
        (tmp_path / "cut.fpr").write_bytes(whole[:length])
        with pytest.raises(BadInput, match="cut off"):
            read_report(tmp_path / "cut.fpr")
    with pytest.raises(BadInput, match="no Fortify FPR"):
        read_report(fpr(tmp_path / "b.zip", {"report.json": "{}"}))
    monkeypatch.setattr(archives, "MAX_UNPACKED_BYTES", 10_000)
    with pytest.raises(BadInput, match="unpacks to more than"):
        read_report(fpr(tmp_path / "c.fpr", {"audit.fvdl": " " * 10_001}))
