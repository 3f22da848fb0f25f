import json

import pytest

from vulnbench_dagster.core.errors import BadInput
from vulnbench_dagster.importers import parse_report
from vulnbench_dagster.importers.base import WHOLE_RUN, Document


def result(uri="a/x.py", line=7, **more):
    place = {"physicalLocation": {"artifactLocation": {"uri": uri}, "region": {"startLine": line}}}
    return {"ruleId": "r1", "message": {"text": "found"}, "locations": [place], **more}


def run(*results, rule=None, name="Tool", **more):
    driver = {"name": name, "version": "1.2", "rules": [{"id": "r1", **(rule or {})}]}
    return {"tool": {"driver": driver}, "results": list(results), **more}


def read(*runs, version="2.1.0"):
    return parse_report(Document("report", json.dumps({"version": version, "runs": list(runs)})))


def relation(identifier, **taxonomy):
    return {"relationships": [{"target": {"id": identifier, "toolComponent": taxonomy}}]}


@pytest.mark.parametrize(
    ("rule", "on_result", "expected"),
    [
        (
            {"properties": {"tags": ["security", "external/cwe/cwe-079", "external/cwe/cwe-116"]}},
            {},
            (79, 116),
        ),
        ({"properties": {"tags": ["CWE-89: SQL, see also CWE-20", "OWASP-A03:2021", "2021"]}}, {}, (89,)),
        ({"properties": {"tags": ["CWE:614"]}}, {}, (614,)),
        ({"properties": {"cwe": ["CWE-23", "CWE-22"]}}, {}, (23, 22)),
        ({}, {"properties": {"cwe": "CWE-943: Improper Neutralization"}}, (943,)),
        ({}, {"properties": {"tags": ["CWE:614"]}}, (614,)),
        ({"properties": {"cwe": ["CWE-20"]}}, {"properties": {"cwe": "CWE-78"}}, (78,)),
        (relation("79", name="CWE"), {}, (79,)),
        (relation("CWE-327", guid="g"), {}, (327,)),
        (relation("79", guid="cwe-guid"), {}, (79,)),
        (relation("79", index=0), {}, (79,)),
        (relation("7", name="OWASP"), {}, ()),
        ({}, {"taxa": [{"id": "89", "toolComponent": {"name": "CWE"}}]}, (89,)),
        (
            {"properties": {"tags": ["cwe-78"]}},
            {"taxa": [{"id": "1", "toolComponent": {"name": "Models"}}]},
            (78,),
        ),
        ({"properties": {"tags": ["cwe-78"]}}, {"taxa": [{"id": "1"}]}, (78,)),
        ({"help": {"text": "CWE-89"}}, {"message": {"text": "CWE-89"}}, ()),
    ],
)
def test_each_place_for_the_cwe(rule, on_result, expected):
    taxonomies = [{"name": "CWE", "guid": "cwe-guid"}]
    assert read(run(result(**on_result), rule=rule, taxonomies=taxonomies)).findings[0].cwes == expected


def test_rules_under_an_extension_are_found_by_index_or_by_id():
    rules = [{"id": "xss", "properties": {"tags": ["external/cwe/cwe-079"], "security-severity": "9.1"}}]
    by_index = result(rule={"index": 0, "toolComponent": {"index": 1}})
    del by_index["ruleId"]
    log = run(by_index, result(ruleId="xss", ruleIndex=0), result(ruleId="xss/stored"))
    log["tool"]["extensions"] = [{"name": "library"}, {"name": "queries", "rules": rules}]
    assert [(each.cwes, each.severity) for each in read(log).findings] == [((79,), "critical")] * 3


def test_each_run_keeps_its_own_rules_and_tool():
    report = read(
        run(result(), rule={"properties": {"cwe": ["CWE-1"]}}, name="Semgrep OSS"),
        run(result(), rule={"properties": {"cwe": ["CWE-2"]}}, name="SnykCode"),
    )
    assert [(each.tool, each.cwe) for each in report.findings] == [("semgrep", 1), ("snyk", 2)]
    assert report.tool == "semgrep+snyk"


def test_suppressed_results_are_counted_and_passes_are_no_findings():
    report = read(
        run(
            result(line=1, suppressions=[{"kind": "inSource"}]),
            result(line=2, suppressions=[{"kind": "external", "status": "rejected"}]),
            result(line=3, suppressions=[]),
            result(line=4, kind="pass"),
            result(line=5, baselineState="absent"),
        )
    )
    assert ([each.line for each in report.findings], report.suppressed) == ([2, 3], 1)


def test_a_path_may_be_encoded_listed_apart_or_under_a_base():
    def at(**artifact):
        return result(locations=[{"physicalLocation": {"artifactLocation": artifact}}])

    report = read(
        run(
            result("my%20app/x.py"),
            at(index=0),
            at(uri="x.py", uriBaseId="LIB"),
            artifacts=[{"location": {"uri": "b/x.py"}}],
            originalUriBaseIds={"LIB": {"uri": "lib/", "uriBaseId": "ROOT"}, "ROOT": {"uri": "file:///src/"}},
        )
    )
    assert [each.file for each in report.findings] == ["my app/x.py", "b/x.py", "file:///src/lib/x.py"]


def test_a_web_result_has_a_url_and_no_file():
    (finding,) = read(run(result("http://shop/a?q=1", webRequest={"method": "GET"}), name="ZAProxy")).findings
    assert (finding.tool, finding.url, finding.method) == ("zap", "http://shop/a?q=1", "GET")
    assert (finding.file, finding.line) == (None, None)


def test_a_run_that_failed_is_not_a_clean_one():
    notice = {"level": "error", "message": {"text": "cannot parse"}, "locations": result()["locations"]}
    invocation = {"executionSuccessful": False, "toolExecutionNotifications": [notice]}
    assert [each.unit for each in read(run(invocations=[invocation])).problems] == [WHOLE_RUN, "a/x.py"]
    assert read(run()).problems == read(run()).findings == []


@pytest.mark.parametrize(
    ("runs", "version", "cause"),
    [
        ([], "2.1.0", "no run"),
        ([run(results=None)], "2.1.0", "did not start"),
        ([run()], "1.0.0", "only 2.1"),
        ([run(result(line=-4))], "2.1.0", "not a line number"),
        ([run(result(message={"text": 5}))], "2.1.0", "message is not text"),
    ],
)
def test_what_is_refused(runs, version, cause):
    with pytest.raises(BadInput, match=cause):
        read(*runs, version=version)


def test_a_message_may_be_a_template_with_arguments():
    rule = {"messageStrings": {"default": {"text": "{0} reaches {1} in {{braces}}"}}}
    [finding] = read(run(result(message={"id": "default", "arguments": ["q", "{0}"]}), rule=rule)).findings
    assert finding.message == "q reaches {0} in {braces}"


def test_a_rule_and_its_cwe_may_be_found_by_guid():
    by_guid = result(rule={"guid": "AB-1"})
    del by_guid["ruleId"]
    rule = {"guid": "ab-1", "relationships": [{"target": {"guid": "taxon"}}]}
    taxonomies = [{"name": "CWE", "taxa": [{"id": "89", "guid": "taxon"}]}]
    [finding] = read(run(by_guid, rule=rule, taxonomies=taxonomies)).findings
    assert (finding.rule_id, finding.cwes) == ("r1", (89,))


def test_absolute_bases_tell_namesakes_apart():
    places = [{"physicalLocation": {"artifactLocation": {"uri": "x.py", "uriBaseId": name}}} for name in "AB"]
    bases = {"A": {"uri": "file:///src/a/"}, "B": {"uri": "file:///src/b"}}
    report = read(run(*(result(locations=[place]) for place in places), originalUriBaseIds=bases))
    assert [each.file for each in report.findings] == ["file:///src/a/x.py", "file:///src/b/x.py"]


def test_a_tool_that_names_no_cwe_has_the_one_that_its_rule_stands_for():
    contrast = run(result(ruleId="OPT.JAVA.SEC_JAVA.SqlInjectionRule"), name="Contrast Scan")
    fortify = run(
        result(), rule={"name": "Input Validation/SQL Injection/Hibernate"}, name="MicroFocus Fortify"
    )
    linked = run(result(), rule={"helpUri": "https://cwe.mitre.org/data/definitions/89.html"})
    assert [each.cwes for each in read(contrast, fortify, linked).findings] == [(89,)] * 3
