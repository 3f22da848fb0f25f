import json

import pytest

from vulnbench_dagster.core.errors import BadInput
from vulnbench_dagster.importers import parse_report
from vulnbench_dagster.importers.base import WHOLE_RUN, Document

XML = """<?xml version="1.0" encoding="UTF-8"?><OWASPZAPReport version="2.16.1">
<site name="http://127.0.0.1:3000"><alerts><alertitem>
  <pluginid>40018</pluginid><name>SQL Injection</name><riskcode>3</riskcode><confidence>2</confidence>
  <desc>&lt;p&gt;It may be possible.&lt;/p&gt;&lt;p&gt;See CWE-20.&lt;/p&gt;</desc>
  <instances>
    <instance><uri>http://127.0.0.1:3000/a?q=1</uri><method>GET</method><param>q</param>
      <attack>'</attack><evidence/></instance>
    <instance><uri>http://127.0.0.1:3000/b</uri><method>POST</method><param>é</param></instance>
  </instances>
  <count>2</count><cweid>89</cweid>
</alertitem></alerts></site></OWASPZAPReport>"""

ALERT = {
    "pluginid": "40018",
    "name": "SQL Injection",
    "riskcode": "3",
    "confidence": "2",
    "desc": "<p>It may be possible.</p><p>See CWE-20.</p>",
    "instances": [
        {"uri": "http://127.0.0.1:3000/a?q=1", "method": "GET", "param": "q", "attack": "'", "evidence": ""},
        {"uri": "http://127.0.0.1:3000/b", "method": "POST", "param": "é"},
    ],
    "count": "2",
    "cweid": "89",
}

FROM_API = {
    "pluginId": "40018",
    "name": "SQL Injection",
    "risk": "High",
    "confidence": "Medium",
    "description": "It may be possible. See CWE-20.",
    "cweid": "89",
}
API = {
    "version": "2.16.1",
    "alerts": [
        FROM_API | {"url": "http://127.0.0.1:3000/a?q=1", "method": "GET", "param": "q", "attack": "'"},
        FROM_API | {"url": "http://127.0.0.1:3000/b", "method": "POST", "param": "é"},
    ],
}


def read(content):
    return parse_report(Document("report", content if isinstance(content, str) else json.dumps(content)))


def json_report(*alerts):
    return {"@version": "2.16.1", "site": [{"@name": "http://127.0.0.1:3000", "alerts": list(alerts)}]}


def test_each_instance_is_a_finding():
    report = read(XML)
    assert (report.tool, report.version, report.problems, report.notes) == ("zap", "2.16.1", [], [])
    assert [(f.method, f.url, f.parameter, f.evidence) for f in report.findings] == [
        ("GET", "http://127.0.0.1:3000/a?q=1", "q", "Attack: '"),
        ("POST", "http://127.0.0.1:3000/b", "é", None),
    ]
    assert {(f.cwes, f.severity, f.confidence, f.tool, f.rule_id) for f in report.findings} == {
        ((89,), "high", 0.6, "zap", "40018")
    }


@pytest.mark.parametrize("same", [json_report(ALERT), API, "\n" + XML.replace("\n", "\r\n")])
def test_every_format_gives_the_same_report(same):
    assert read(same) == read(XML)


@pytest.mark.parametrize("cweid", ["-1", "0", ""])
def test_an_alert_without_a_cwe_names_none(cweid):
    assert [f.cwes for f in read(json_report(ALERT | {"cweid": cweid})).findings] == [(), ()]


def test_alerts_marked_false_positive_are_suppressed():
    report = read(json_report(ALERT | {"confidence": "0"}))
    assert (report.findings, report.suppressed) == ([], 2)


@pytest.mark.parametrize(
    ("systemic", "instances", "statuses"), [(True, 5, ["truncated"]), (True, 4, []), (False, 5, [])]
)
def test_a_report_that_capped_a_systemic_alert_is_not_whole(systemic, instances, statuses):
    places = [{"uri": f"http://localhost/{n}"} for n in range(instances)]
    report = read(json_report(ALERT | {"systemic": systemic, "instances": places}))
    assert (len(report.findings), [each.status for each in report.problems]) == (instances, statuses)


def test_instances_that_the_report_leaves_out_are_noted():
    assert read(json_report(ALERT | {"count": "7"})).notes == [
        "The report counts 5 more alert instances than it lists."
    ]


@pytest.mark.parametrize(
    "clean", [json_report(), {"alerts": []}, "<OWASPZAPReport><site><alerts/></site></OWASPZAPReport>"]
)
def test_a_clean_report_has_no_problem(clean):
    report = read(clean)
    assert (report.tool, report.findings, report.problems) == ("zap", [], [])


@pytest.mark.parametrize(
    "unreached",
    [
        "<OWASPZAPReport/>",
        {"@version": "2.16.1", "site": []},
        json_report() | {"insights": [{"key": "insight.network.failure", "statistic": "100"}]},
    ],
)
def test_a_scan_that_reached_nothing_is_not_clean(unreached):
    assert [(unit.unit, unit.status) for unit in read(unreached).problems] == [(WHOLE_RUN, "failed")]


def test_a_cut_off_report_is_refused():
    with pytest.raises(BadInput, match="cut off"):
        read(XML[:-30])


def test_entities_are_refused():
    with pytest.raises(BadInput, match="EntitiesForbidden"):
        read('<!DOCTYPE r [<!ENTITY a "b">]><OWASPZAPReport>&a;</OWASPZAPReport>')
