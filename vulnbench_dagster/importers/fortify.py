"""Fortify's FPR, and the `audit.fvdl` in it."""

import re
from collections.abc import Mapping
from xml.etree.ElementTree import Element

from vulnbench_dagster.core.findings import Finding, Unit
from vulnbench_dagster.importers.archives import AUDIT
from vulnbench_dagster.importers.base import WHOLE_RUN, Document, Importer, Report
from vulnbench_dagster.importers.fields import cwes, line_number
from vulnbench_dagster.importers.rule_cwes import cwe_of_rule

_CWE = re.compile(r"CWE ID (\d{1,6})")
# The lowest instance severity, from 1 to 5, of each level.
_LEVELS = ((5.0, "critical"), (4.0, "high"), (3.0, "medium"), (0.0, "low"))


class Fortify(Importer):
    name = "fortify"

    def recognises(self, document: Document) -> bool:
        return document.root_tag == "FVDL"

    def read(self, document: Document) -> Report:
        root, dismissed = document.xml, _dismissed(document)
        if root.find("Vulnerabilities") is None:
            raise ValueError("it lacks <Vulnerabilities>")
        nodes = {node.get("id"): node for node in root.iterfind("UnifiedNodePool/Node")}
        classes = _cwes_by_class(root)
        report = Report(tool="fortify", version=root.findtext("EngineData/EngineVersion"), findings=[])
        for each in root.iterfind("Vulnerabilities/Vulnerability"):
            is_dismissed = each.findtext("InstanceInfo/InstanceID") in dismissed
            report.add(_finding(each, nodes, classes), is_suppressed=is_dismissed)
        if errors := root.findall("EngineData/Errors/Error"):
            # Most are warnings, such as a library that is not on the class path. Nothing marks the others.
            first = " ".join((errors[0].text or "").split())[:200]
            report.notes.append(f"Fortify gave {len(errors)} warning(s) or error(s). The first: {first}")
        if root.findtext("Build/NumberFiles") == "0":
            report.problems.append(Unit(WHOLE_RUN, "failed", "Fortify examined no file"))
        return report


def _dismissed(document: Document) -> set[str]:
    """The issues that an auditor has suppressed, or marked as no issue."""
    if AUDIT not in document.beside:
        return set()
    return {
        issue.attrib["instanceId"]
        for issue in Document(document.origin, document.beside[AUDIT]).xml.iterfind("IssueList/Issue")
        if issue.get("suppressed") == "true" or issue.find("Tag[Value='Not an Issue']") is not None
    }


def _cwes_by_class(root: Element) -> dict[str | None, tuple[int, ...]]:
    """From each rule's metadata, or else from the standards that its description is mapped to."""
    mapping = "References/Reference[Author='Standards Mapping - Common Weakness Enumeration']/Title"
    texts = {each.get("classID"): each.findtext(mapping) for each in root.iterfind("Description")}
    for rule in root.iterfind("EngineData/RuleInfo/Rule"):
        if _CWE.search(text := rule.findtext("MetaInfo/Group[@name='altcategoryCWE']", "")):
            texts[rule.get("id")] = text
    return {name: cwes(_CWE.findall(text or "")) for name, text in texts.items()}


def _finding(
    issue: Element, nodes: Mapping[str | None, Element], classes: Mapping[str | None, tuple[int, ...]]
) -> Finding:
    category = ": ".join(
        filter(None, [issue.findtext("ClassInfo/Type"), issue.findtext("ClassInfo/Subtype")])
    )
    place = _sink(issue, nodes)
    score = float(issue.findtext("InstanceInfo/InstanceSeverity") or -1)
    calls = issue.iterfind("AnalysisInfo/Unified/ReplacementDefinitions/Def[@key='PrimaryCall.name']")
    return Finding(
        file=place.get("path"),
        line=line_number(place.get("line")),
        end_line=line_number(place.get("lineEnd")),
        cwes=classes.get(issue.findtext("ClassInfo/ClassID")) or cwe_of_rule("fortify", category),
        title=category,
        severity=next((level for lowest, level in _LEVELS if score >= lowest), None),
        evidence=next((call.get("value") for call in calls), None),
        tool="fortify",
        rule_id=category,
    )


def _sink(issue: Element, nodes: Mapping[str | None, Element]) -> dict[str, str]:
    """The node of the first trace that Fortify shows by default, or else its last one."""
    steps = issue.findall("AnalysisInfo/Unified/Trace[1]/Primary/Entry/*")
    trace = [nodes[step.get("id")] if step.tag == "NodeRef" else step for step in steps]
    ranked = sorted(trace, key=lambda node: node.get("isDefault") == "true")
    places = [place for node in reversed(ranked) for place in node.iterfind("SourceLocation")]
    places += issue.findall("AnalysisInfo/Unified/Context/FunctionDeclarationSourceLocation")
    return places[0].attrib if places else {}
