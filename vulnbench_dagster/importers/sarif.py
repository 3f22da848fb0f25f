"""SARIF 2.1 from any tool."""

import re
from dataclasses import dataclass
from typing import Any
from urllib.parse import unquote

from vulnbench_dagster.core.findings import Finding, Unit
from vulnbench_dagster.importers.base import WHOLE_RUN, Document, Importer, Report
from vulnbench_dagster.importers.fields import cwes, line_number, severity

Json = dict[str, Any]

# These tools go by several names (Semgrep OSS, SnykCode, ZAProxy), and policies know them by one.
_PRODUCT = re.compile(r"\b(semgrep|codeql|snyk|zap)")
# The lowest `security-severity` of each level, as in CVSS.
_LEVELS = ((9.0, "critical"), (7.0, "high"), (4.0, "medium"), (0.1, "low"))


class Sarif(Importer):
    name = "sarif"

    def recognises(self, document: Document) -> bool:
        return "runs" in document.fields

    def read(self, document: Document) -> Report:
        log = document.fields
        if not str(log.get("version", "2.1")).startswith("2.1"):
            raise ValueError(f"its version is {log['version']}, and only 2.1 is read")
        if not log["runs"]:
            raise ValueError("it holds no run, so no tool examined anything")
        runs = [_Run(run) for run in log["runs"]]
        report = Report(tool="+".join(sorted({run.tool for run in runs})), findings=[])
        report.version = "+".join(sorted({run.version for run in runs if run.version})) or None
        for run in runs:
            run.add_to(report)
        return report


@dataclass(frozen=True)
class _Rule:
    id: str | None
    cwes: tuple[int, ...]
    title: str | None
    level: str
    rated: str | None
    """Severity by the rule's `security-severity`, which says more than a result's level."""


class _Run:
    def __init__(self, run: Json) -> None:
        self._run = run
        self._driver = run["tool"]["driver"]
        self._extensions = run["tool"].get("extensions") or []
        self._rules_by_id = {
            rule["id"]: rule
            for component in [*self._extensions, self._driver]
            for rule in component.get("rules") or []
        }
        self._rules: dict[tuple[Any, ...], _Rule] = {}
        self._cwe_taxonomies = {
            taxonomy["guid"]
            for taxonomy in run.get("taxonomies") or []
            if "guid" in taxonomy and "cwe" in taxonomy["name"].lower()
        }
        name = self._driver["name"].lower()
        product = _PRODUCT.search(name)
        self.tool: str = product[1] if product else "-".join(re.findall(r"\w+", name)) or "sarif"
        self.version: str | None = self._driver.get("semanticVersion") or self._driver.get("version")

    def add_to(self, report: Report) -> None:
        if self._run.get("results") is None:
            raise ValueError(f"the run of {self.tool} has no `results`, which means that it did not start")
        report.problems += self._problems()
        for result in self._run["results"]:
            if result.get("kind") in ("pass", "notApplicable") or result.get("baselineState") == "absent":
                continue
            if any(each.get("status", "accepted") == "accepted" for each in result.get("suppressions") or ()):
                report.suppressed += 1
            else:
                report.findings.append(self._finding(result))

    def _finding(self, result: Json) -> Finding:
        rule = self._rule(result)
        place = (result.get("locations") or [{}])[0]
        physical = place.get("physicalLocation") or {}
        region = physical.get("region") or {}
        request = result.get("webRequest") or {}
        uri = self._uri(physical.get("artifactLocation") or {})
        is_web = uri.startswith(("http://", "https://"))
        properties = result.get("properties") or {}
        # A property bag may hold anything under any name.
        texts = {name: value for name, value in properties.items() if isinstance(value, str)}
        return Finding(
            file=None if is_web else unquote(uri) or None,
            # In a web result the region counts lines of the response.
            line=None if is_web else line_number(region.get("startLine")),
            end_line=None if is_web else line_number(region.get("endLine")),
            url=uri if is_web else request.get("target"),
            method=request.get("method"),
            parameter=texts.get("parameter"),
            case_id=texts.get("case_id"),
            contract=texts.get("contract"),
            function=texts.get("function"),
            vuln_class=texts.get("vuln_class"),
            cwes=_tagged(properties) or self._classified(result) or rule.cwes,
            title=rule.title,
            message=(result.get("message") or {}).get("text") or "",
            severity=severity(texts.get("severity") or texts.get("issue_severity"))
            or rule.rated
            or severity(result.get("level", rule.level)),
            tool=texts.get("raised_by", self.tool),
            rule_id=rule.id,
        )

    def _rule(self, result: Json) -> _Rule:
        reference = result.get("rule") or {}
        key = (
            result.get("ruleId", reference.get("id")),
            result.get("ruleIndex", reference.get("index", -1)),
            reference.get("toolComponent", {}).get("index", -1),
        )
        if key not in self._rules:
            rule = self._descriptor(*key)
            properties = rule.get("properties") or {}
            related = [
                relation["target"]
                for relation in rule.get("relationships") or ()
                if "disjoint" not in relation.get("kinds", ())
            ]
            self._rules[key] = _Rule(
                id=key[0] or rule.get("id"),
                cwes=_tagged(properties) or self._referenced(related),
                title=rule.get("shortDescription", {}).get("text"),
                level=rule.get("defaultConfiguration", {}).get("level", "warning"),
                rated=_rated(properties.get("security-severity")),
            )
        return self._rules[key]

    def _descriptor(self, rule_id: str | None, index: int, extension: int) -> Json:
        """By index where that agrees with the id: ids may repeat, and filtered reports keep stale indices."""
        component = self._extensions[extension] if 0 <= extension < len(self._extensions) else self._driver
        rules = component.get("rules") or []
        indexed: Json = rules[index] if 0 <= index < len(rules) else {}
        if rule_id is None or indexed.get("id") == rule_id:
            return indexed
        # A result may add one component to its rule's id.
        found: Json = self._rules_by_id.get(rule_id) or self._rules_by_id.get(rule_id.rpartition("/")[0], {})
        return found

    def _classified(self, result: Json) -> tuple[int, ...]:
        """A result's own taxa. Those that name no taxonomy are the tool's own, as with CodeQL."""
        taxa = result.get("taxa")
        return self._referenced([each for each in taxa if each.get("toolComponent")]) if taxa else ()

    def _referenced(self, references: list[Json]) -> tuple[int, ...]:
        """The CWEs among references to taxa. A bare number in another taxonomy is no CWE."""
        return cwes([each["id"] for each in references if "id" in each and self._may_be_cwe(each)])

    def _may_be_cwe(self, reference: Json) -> bool:
        taxonomy = reference.get("toolComponent")
        if not taxonomy or "cwe" in f"{reference['id']} {taxonomy.get('name')}".lower():
            return True
        listed = self._run.get("taxonomies") or []
        index = taxonomy.get("index", -1)
        return taxonomy.get("guid") in self._cwe_taxonomies or (
            "name" not in taxonomy and 0 <= index < len(listed) and "cwe" in listed[index]["name"].lower()
        )

    def _uri(self, artifact: Json) -> str:
        if "uri" not in artifact and artifact.get("index", -1) >= 0:
            artifact = self._run["artifacts"][artifact["index"]]["location"]
        uri: str = artifact.get("uri", "")
        bases = self._run.get("originalUriBaseIds") or {}
        # Relative bases lie inside the scanned tree and tell namesakes apart. An absolute one is its root.
        for _ in bases:
            artifact = bases.get(artifact.get("uriBaseId"), {})
            if "uri" not in artifact or "uriBaseId" not in artifact:
                break
            uri = artifact["uri"] + uri
        return uri

    def _problems(self) -> list[Unit]:
        problems = []
        for invocation in self._run.get("invocations") or ():
            if invocation.get("executionSuccessful") is False:
                problems.append(Unit(WHOLE_RUN, "failed", f"{self.tool} says that its run did not succeed"))
            for kind in ("toolExecutionNotifications", "toolConfigurationNotifications"):
                for notice in invocation.get(kind) or ():
                    if notice.get("level") == "error":
                        place = (notice.get("locations") or [{}])[0].get("physicalLocation", {})
                        file = unquote(self._uri(place.get("artifactLocation", {})))
                        reason = f"{self.tool}: {notice['message'].get('text', 'error')}"[:300]
                        problems.append(Unit(file or WHOLE_RUN, "failed", reason))
        return problems


def _tagged(properties: Json) -> tuple[int, ...]:
    if not properties:
        return ()
    tags = [tag for tag in properties.get("tags") or () if "cwe" in tag.lower()]
    return cwes(properties.get("cwe")) or cwes(tags)


def _rated(score: object) -> str | None:
    if not re.fullmatch(r"\d+(\.\d+)?", str(score)):
        return severity(score)
    return next((level for lowest, level in _LEVELS if float(str(score)) >= lowest), None)
