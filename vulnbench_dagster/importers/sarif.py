"""SARIF 2.1 from any tool."""

import re
from dataclasses import dataclass
from typing import Any
from urllib.parse import unquote

from vulnbench_dagster.core.findings import Finding
from vulnbench_dagster.importers.base import Document, Importer, Report
from vulnbench_dagster.importers.fields import cwes, line_number, severity
from vulnbench_dagster.importers.markup import linked_cwes
from vulnbench_dagster.importers.rule_cwes import cwe_of_rule
from vulnbench_dagster.importers.sarif_endings import Notice, add_ending

Json = dict[str, Any]

# These tools go by several names (Semgrep OSS, SnykCode, ZAProxy), and policies know them by one.
_PRODUCT = re.compile(r"\b(semgrep|opengrep|codeql|snyk|zap|fortify|checkmarx|veracode|contrast)")
# These put every match of a rule into one result. For any other, a result is one bug, wherever else it shows.
_GROUPING_TOOLS = ("njsscan", "nodejsscan", "mobsfscan")
_NO_PROBLEM = ("pass", "notApplicable", "informational")
_PLACEHOLDER = re.compile(r"\{\{|\}\}|\{(\d{1,4})\}")
_ABSOLUTE = re.compile(r"[/\\]|[A-Za-z][\w+.-]*:")
# The lowest `security-severity` of each level, as in CVSS.
_LEVELS = ((9.0, "critical"), (7.0, "high"), (4.0, "medium"), (0.1, "low"))


class Sarif(Importer):
    name = "sarif"

    def recognises(self, document: Document) -> bool:
        log = document.fields
        runs = log.get("runs")
        if isinstance(runs, list) and runs:
            return isinstance(runs[0], dict) and isinstance(runs[0].get("tool"), dict)
        return "runs" in log and not log.keys().isdisjoint(("version", "$schema"))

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
    messages: Json
    rated: str | None
    """Severity by the rule's `security-severity`, which says more than a result's level."""


class _Run:
    def __init__(self, run: Json) -> None:
        self._run = run
        self._driver = run["tool"]["driver"]
        self._extensions = run["tool"].get("extensions") or []
        rules = [rule for each in [*self._extensions, self._driver] for rule in each.get("rules") or []]
        self._rules_by_id = {rule["id"]: rule for rule in rules}
        self._rules_by_guid = {rule["guid"].lower(): rule for rule in rules if rule.get("guid")}
        self._rules: dict[tuple[Any, ...], _Rule] = {}
        self._cwe_taxonomies = {
            taxonomy["guid"]
            for taxonomy in run.get("taxonomies") or []
            if "guid" in taxonomy and "cwe" in taxonomy["name"].lower()
        }
        self._cwes_by_guid = {
            taxon["guid"]: taxon["id"]
            for taxonomy in run.get("taxonomies") or []
            for taxon in taxonomy.get("taxa") or []
            if "guid" in taxon and "cwe" in taxonomy["name"].lower()
        }
        name = self._driver["name"].lower()
        product = _PRODUCT.search(name)
        self.tool: str = product[1] if product else "-".join(re.findall(r"\w+", name)) or "sarif"
        self.version: str | None = self._driver.get("semanticVersion") or self._driver.get("version")

    def add_to(self, report: Report) -> None:
        if self._run.get("results") is None:
            raise ValueError(f"the run of {self.tool} has no `results`, which means that it did not start")
        for invocation in self._run.get("invocations") or ():
            add_ending(report, self.tool, invocation, self._notices(invocation))
        for result in self._run["results"]:
            if result.get("kind") in _NO_PROBLEM or result.get("baselineState") == "absent":
                continue
            statuses = [each.get("status", "accepted") for each in result.get("suppressions") or ()]
            places = result.get("locations") or [{}]
            for place in places if self.tool in _GROUPING_TOOLS else places[:1]:
                report.add(self._finding(result, place), is_suppressed="accepted" in statuses)

    def _finding(self, result: Json, place: Json) -> Finding:
        rule = self._rule(result)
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
            message=self._text(result.get("message") or {}, rule.messages),
            severity=severity(texts.get("severity") or texts.get("issue_severity"))
            or rule.rated
            or severity(result.get("level", rule.level)),
            flow=self._flow(result["codeFlows"]) if result.get("codeFlows") else (),
            tool=texts.get("raised_by", self.tool),
            rule_id=rule.id,
        )

    def _flow(self, flows: list[Json]) -> tuple[str, ...]:
        places = (
            (step.get("location") or {}).get("physicalLocation") or {}
            for flow in flows
            for thread in flow.get("threadFlows") or ()
            for step in thread.get("locations") or ()
        )
        steps = (
            f"{unquote(uri)}:{line}"
            for place in places
            if (uri := self._uri(place.get("artifactLocation") or {}))
            and (line := line_number((place.get("region") or {}).get("startLine")))
        )
        return tuple(dict.fromkeys(steps))

    def _text(self, message: Json, templates: Json) -> str:
        """A message may be only the name of a template, and the values to put into it."""
        name = message.get("id", "")
        template = templates.get(name) or (self._driver.get("globalMessageStrings") or {}).get(name) or {}
        text: str = message.get("text") or template.get("text") or ""
        if not (values := message.get("arguments")):
            return text

        def filled(found: re.Match[str]) -> str:
            if found[1] is None:
                return found[0][0]
            return str(values[int(found[1])]) if int(found[1]) < len(values) else found[0]

        return _PLACEHOLDER.sub(filled, text)

    def _rule(self, result: Json) -> _Rule:
        reference = result.get("rule") or {}
        key = (
            result.get("ruleId", reference.get("id")),
            result.get("ruleIndex", reference.get("index", -1)),
            (reference.get("toolComponent") or {}).get("index", -1),
            reference.get("guid") or "",
        )
        if key not in self._rules:
            descriptor = self._rules_by_guid.get(key[3].lower()) or self._descriptor(*key[:3])
            self._rules[key] = self._described(key[0] or descriptor.get("id"), descriptor)
        return self._rules[key]

    def _described(self, rule_id: str | None, rule: Json) -> _Rule:
        properties = rule.get("properties") or {}
        related = [
            relation["target"]
            for relation in rule.get("relationships") or ()
            if relation and "disjoint" not in relation.get("kinds", ())
        ]
        if self.tool == "fortify" and "/" in rule.get("name", ""):
            # Its ids are GUIDs. The name is `kingdom/type/subtype`, and an FPR's rule is `type: subtype`.
            rule_id = ": ".join(rule["name"].split("/", 2)[1:])
        named = _tagged(properties) or self._referenced(related) or linked_cwes(rule.get("helpUri"))
        return _Rule(
            id=rule_id,
            cwes=named or cwe_of_rule(self.tool, rule_id),
            title=(rule.get("shortDescription") or {}).get("text"),
            level=(rule.get("defaultConfiguration") or {}).get("level", "warning"),
            messages=rule.get("messageStrings") or {},
            rated=_rated(properties.get("security-severity")),
        )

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
        return self._referenced([each for each in taxa if each and each.get("toolComponent")]) if taxa else ()

    def _referenced(self, references: list[Json]) -> tuple[int, ...]:
        """The CWEs among references to taxa. A bare number in another taxonomy is no CWE."""
        named = [each["id"] for each in references if "id" in each and self._may_be_cwe(each)]
        return cwes(named or [self._cwes_by_guid.get(each.get("guid")) for each in references])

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
        # A base may be any folder of the scanned tree, and then only it tells namesakes apart.
        for _ in bases:
            artifact = bases.get(artifact.get("uriBaseId")) or {}
            base = artifact.get("uri")
            if not (uri and base) or _ABSOLUTE.match(uri) or base.startswith(("http://", "https://")):
                break
            uri = f"{base.removesuffix('/')}/{uri}"
        return uri

    def _notices(self, invocation: Json) -> list[Notice]:
        return [
            Notice(
                kind=(each.get("descriptor") or {}).get("id") or "",
                level=each.get("level", "warning"),
                text=self._text(each.get("message") or {}, {}),
                file=unquote(self._uri(place.get("physicalLocation", {}).get("artifactLocation", {}))),
            )
            for kind in ("toolExecutionNotifications", "toolConfigurationNotifications")
            for each in invocation.get(kind) or ()
            for place in (each.get("locations") or [{}])[:1]
        ]


def _tagged(properties: Json) -> tuple[int, ...]:
    if not properties:
        return ()
    tags = [tag for tag in properties.get("tags") or () if "cwe" in tag.lower()]
    return cwes(properties.get("cwe")) or cwes(tags)


def _rated(score: object) -> str | None:
    if not re.fullmatch(r"\d+(\.\d+)?", str(score)):
        return severity(score)
    return next((level for lowest, level in _LEVELS if float(str(score)) >= lowest), None)
