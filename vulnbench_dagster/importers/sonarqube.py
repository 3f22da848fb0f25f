"""SonarQube's issues and hotspots as its Web API gives them, and the JSON of `sonar-report`."""

from typing import Any

from vulnbench_dagster.core.findings import Finding
from vulnbench_dagster.importers.base import Document, Importer, Report
from vulnbench_dagster.importers.fields import cwes, line_number, severity
from vulnbench_dagster.importers.markup import linked_cwes
from vulnbench_dagster.importers.rule_cwes import cwe_of_rule

_LISTS = ("issues", "hotspots")
_LEVELS = {"BLOCKER": "critical", "CRITICAL": "high", "MAJOR": "medium", "MINOR": "low"}
_GONE = {"FIXED", "REMOVED", "CLOSED"}
_DISMISSED = {"FALSE-POSITIVE", "FALSE_POSITIVE", "WONTFIX", "ACCEPTED", "SAFE"}
# Before version 9.8 a hotspot names no rule, but each rule has a message of its own.
_RULE_BY_WORDS = {
    "SQL query": "S2077",
    '"secure" flag': "S2092",
    '"HttpOnly" flag': "S3330",
    "pseudorandom": "S2245",
    "hashing data": "S4790",
    "weak hash algorithm": "S4790",
}


class SonarQube(Importer):
    name = "sonarqube"

    def recognises(self, document: Document) -> bool:
        fields = document.fields
        lists = [fields[key] for key in _LISTS if isinstance(fields.get(key), list)]
        if first := next((each[0] for each in lists if each), None):
            return isinstance(first, dict) and {"key", "component"} <= first.keys()
        return bool(lists) and (len(lists) == 2 or not fields.keys().isdisjoint(("paging", "sonarBaseURL")))

    def read(self, document: Document) -> Report:
        fields, report = document.fields, Report(tool="sonarqube", findings=[])
        items = [item for key in _LISTS for item in fields.get(key) or ()]
        rules = fields["rules"] if isinstance(fields.get("rules"), dict) else {}
        for item in items:
            states = {item.get(key) for key in ("status", "issueStatus", "resolution")}
            if states & _DISMISSED or not states & _GONE:
                report.add(_finding(item, rules), is_suppressed=bool(states & _DISMISSED))
        report.check_listed(len(items), fields.get("paging", fields).get("total"))
        if "paging" in fields and (lacking := set(_LISTS) - fields.keys()):
            report.notes.append(f"The file has no `{min(lacking)}`, which SonarQube's API lists apart.")
        return report


def _finding(item: dict[str, Any], rules: dict[str, Any]) -> Finding:
    message, span = item.get("message") or "", item.get("textRange") or {}
    rule = item.get("rule") or item.get("ruleKey")
    rule = rule or next((each for words, each in _RULE_BY_WORDS.items() if words in message), None)
    tags = [tag for tag in item.get("tags") or () if tag.startswith("cwe")]
    level = item.get("severity") or item.get("vulnerabilityProbability")
    return Finding(
        file=_file(item),
        line=line_number(item.get("line") or span.get("startLine")),
        end_line=line_number(span.get("endLine")),
        cwes=cwe_of_rule("sonarqube", rule)
        or cwes(tags)
        or linked_cwes(rules.get(rule or "", {}).get("htmlDesc")),
        title=item.get("description"),
        message=message,
        severity=_LEVELS.get(str(level)) or severity(level),
        tool="sonarqube",
        rule_id=rule,
    )


def _file(item: dict[str, Any]) -> str | None:
    """A component is `project:path`, and the project's key may hold colons too."""
    component = item["component"]
    return None if component == item.get("project") else component.rpartition(":")[2] or None
