"""The gate's checks, as Markdown and as JUnit XML."""

import re
from collections.abc import Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from vulnbench_dagster.gate.checks import Check
from vulnbench_dagster.plumbing import markdown

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def summary(detector: str, checks: Sequence[Check]) -> str:
    verdict = "fails" if any(each.outcome == "failed" for each in checks) else "passes"
    rows = [(each.name, each.outcome, f"{each.detail}.") for each in checks]
    table = markdown.table(("Check", "Outcome", "Detail"), rows)
    return f"## {markdown.text(detector)} {verdict} the gate\n\n{table}\n"


def junit(detector: str, checks: Sequence[Check]) -> str:
    outcomes = [each.outcome for each in checks]
    counts = {
        "tests": len(checks),
        "failures": outcomes.count("failed"),
        "skipped": outcomes.count("no limit"),
    }
    suites = Element("testsuites")
    suite = SubElement(
        suites, "testsuite", {name: str(n) for name, n in counts.items()}, name="vulnbench gate"
    )
    for each in checks:
        case = SubElement(suite, "testcase", classname=detector, name=each.name)
        if tag := {"failed": "failure", "no limit": "skipped"}.get(each.outcome):
            SubElement(case, tag, message=each.detail)
        SubElement(case, "system-out").text = each.detail
    indent(suites)
    return (
        '<?xml version="1.0" encoding="UTF-8"?>\n'
        + _NOT_XML.sub("\ufffd", tostring(suites, "unicode"))
        + "\n"
    )
