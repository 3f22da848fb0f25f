"""SARIF 2.1.0, with a run for each evaluation."""

import re
from collections.abc import Mapping, Sequence
from typing import Any
from urllib.parse import quote

from vulnbench_dagster.core.evaluation import Evaluation
from vulnbench_dagster.core.findings import Finding, Outcome, Unit
from vulnbench_dagster.importers.base import WHOLE_RUN
from vulnbench_dagster.reports.exports import Exporter
from vulnbench_dagster.reports.results import picked

Json = dict[str, Any]

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
_LEVELS = {"critical": "error", "high": "error", "low": "note", "info": "note"}
_ABSOLUTE = re.compile(r"file:/+|/+|(?=[A-Za-z]:/)")
_WEB = ("http://", "https://")
_PROPERTIES = "parameter case_id contract function vuln_class severity confidence verdict evidence"
_OF_EVALUATION = "evaluation_id target model condition repeat status coverage is_mock is_sample"


class SarifExport(Exporter):
    name = "sarif"

    def documents(self, runs: Sequence[tuple[Evaluation, Outcome]]) -> Mapping[str, object]:
        log = {"$schema": _SCHEMA, "version": "2.1.0", "runs": [_run(*each) for each in runs]}
        return {"findings.sarif": log}


def _run(evaluation: Evaluation, outcome: Outcome) -> Json:
    rules = {_rule_id(finding): finding for finding in reversed(outcome.findings)}
    name = evaluation.condition
    if not evaluation.is_imported:
        name = " ".join(filter(None, ["vulnbench", name, evaluation.model]))
    notices = [_notice(unit) for unit in outcome.units if unit.status != "ok"]
    return {
        "tool": {"driver": {"name": name, "rules": [_rule(*each) for each in sorted(rules.items())]}},
        "automationDetails": {"id": f"{evaluation.target}/{evaluation.slot}/{evaluation.evaluation_id}"},
        "invocations": [{"executionSuccessful": True, "toolExecutionNotifications": notices}],
        "results": [_result(finding) for finding in outcome.findings],
        "properties": picked(evaluation, _OF_EVALUATION),
    }


def _rule_id(finding: Finding) -> str:
    """Readers take a result's CWE from its rule, so findings of different CWEs never share one."""
    kind = "+".join(f"CWE-{cwe}" for cwe in finding.cwes) or finding.vuln_class or "unclassified"
    return "/".join(filter(None, [finding.rule_id, kind]))


def _rule(rule_id: str, finding: Finding) -> Json:
    tags = [f"external/cwe/cwe-{cwe:03}" for cwe in dict.fromkeys(finding.cwes)]
    return {"id": rule_id, "properties": {"tags": ["security", *tags]}}


def _result(finding: Finding) -> Json:
    words = "\n".join(filter(None, [finding.title, finding.message]))
    result: Json = {
        "ruleId": _rule_id(finding),
        "level": _LEVELS.get(finding.severity or "", "warning"),
        "message": _message(words or _rule_id(finding)),
        "locations": _locations(finding.file or finding.url, finding.line, finding.end_line),
        "properties": _given(picked(finding, _PROPERTIES) | {"raised_by": finding.tool}),
    }
    if finding.url:
        result["webRequest"] = _given({"target": finding.url, "method": finding.method})
    if not finding.is_alarm:
        why = "The model rejected this finding."
        result["suppressions"] = [{"kind": "external", "status": "accepted", "justification": why}]
    return result


def _notice(unit: Unit) -> Json:
    return {
        "level": "error",
        "message": _message(f"{unit.status}: {unit.reason}"),
        "locations": _locations(None if unit.unit == WHOLE_RUN else unit.unit),
    }


def _locations(place: str | None, line: int | None = None, end_line: int | None = None) -> list[Json]:
    if not place:
        return []
    region = _given({"startLine": line, "endLine": end_line and max(line, end_line)}) if line else None
    return [{"physicalLocation": _given({"artifactLocation": {"uri": _uri(place)}, "region": region})}]


def _uri(place: str) -> str:
    if place.startswith(_WEB):
        return quote(place, safe="%/:?&=@+,;")
    path = place.replace("\\", "/")
    root = _ABSOLUTE.match(path)
    return "file:///" + quote(path[root.end() :], safe="/:") if root else quote(path)


def _message(text: str) -> Json:
    """In SARIF, braces make a placeholder and `[words](address)` a link."""
    return {"text": re.sub(r"[{}]", r"\g<0>\g<0>", text).replace("](", r"\](")}


def _given(fields: Json) -> Json:
    return {name: value for name, value in fields.items() if value is not None}
