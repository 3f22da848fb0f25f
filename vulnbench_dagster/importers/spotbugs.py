"""The XML of SpotBugs and FindBugs, with or without Find Security Bugs and `withMessages`."""

from xml.etree.ElementTree import Element

from vulnbench_dagster.core.findings import Finding, Unit
from vulnbench_dagster.importers.base import WHOLE_RUN, Document, Importer, Report
from vulnbench_dagster.importers.fields import cwes, line_number
from vulnbench_dagster.importers.rule_cwes import cwe_of_rule

MISSING_CLASSES = "SpotBugs lacked some classes that the code refers to, which can hide bugs from it."

_PRIORITIES = {"1": "high", "2": "medium", "3": "low"}
# From the line of the bug outward, to the method and the class that hold it.
_PLACES = (
    "SourceLine[@primary='true']",
    "SourceLine",
    "Method/SourceLine",
    "Field/SourceLine",
    "Class/SourceLine",
)


class SpotBugs(Importer):
    name = "spotbugs"

    def recognises(self, document: Document) -> bool:
        return document.root_tag == "BugCollection"

    def read(self, document: Document) -> Report:
        root = document.xml
        patterns = {each.get("type"): each.get("cweid") for each in root.iterfind("BugPattern")}
        report = Report(tool="spotbugs", version=root.get("version"), findings=[])
        # A collection with history keeps the bugs that have been fixed, with the last version that had them.
        for bug in root.iterfind("BugInstance"):
            if bug.get("last", "-1") == "-1":
                report.add(_finding(bug, patterns.get(bug.get("type"))))
        if errors := root.findall("Errors/Error"):
            reason = f"SpotBugs had {len(errors)} error(s): {errors[0].findtext('ErrorMessage')}"
            report.problems.append(Unit(WHOLE_RUN, "failed", reason[:300]))
        elif root.find("FindBugsSummary[@total_classes='0']") is not None and not report.findings:
            report.problems.append(Unit(WHOLE_RUN, "failed", "SpotBugs examined no class"))
        if root.find("Errors/MissingClass") is not None:
            report.notes.append(MISSING_CLASSES)
        return report


def _finding(bug: Element, pattern_cwe: str | None) -> Finding:
    places = (found.attrib for path in _PLACES for found in bug.iterfind(path))
    place = next((each for each in places if each.get("sourcepath")), {})
    category = bug.get("category", "SECURITY")
    return Finding(
        file=place.get("sourcepath") or _file_of_class(bug),
        line=line_number(place.get("start", "").removeprefix("-1")),
        end_line=line_number(place.get("end", "").removeprefix("-1")),
        cwes=cwes(bug.get("cweid") or pattern_cwe) or cwe_of_rule("spotbugs", bug.get("abbrev")),
        vuln_class=None if category == "SECURITY" else category.lower(),
        title=bug.findtext("ShortMessage"),
        message=bug.findtext("LongMessage") or "",
        severity=_PRIORITIES.get(bug.get("priority", "")),
        tool="spotbugs",
        rule_id=bug.attrib["type"],
    )


def _file_of_class(bug: Element) -> str | None:
    """For classes that were compiled without debugging information."""
    name = next((each.get("classname") for each in bug.iterfind("Class")), None)
    return name.partition("$")[0].replace(".", "/") + ".java" if name else None
