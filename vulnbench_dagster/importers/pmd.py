"""PMD's `--format xml`. Its rules name no CWE."""

from vulnbench_dagster.core.findings import Finding, Unit
from vulnbench_dagster.importers.base import Document, Importer, Report
from vulnbench_dagster.importers.fields import line_number

_PRIORITIES = {"1": "high", "2": "high", "3": "medium", "4": "low", "5": "info"}


class Pmd(Importer):
    name = "pmd"

    def recognises(self, document: Document) -> bool:
        return document.root_tag == "pmd"

    def read(self, document: Document) -> Report:
        root = document.xml
        return Report(
            tool="pmd",
            version=root.get("version"),
            findings=[
                Finding(
                    file=file.attrib["name"],
                    line=line_number(violation.get("beginline")),
                    end_line=line_number(violation.get("endline")),
                    message=(violation.text or "").strip(),
                    severity=_PRIORITIES.get(violation.get("priority", "")),
                    tool="pmd",
                    rule_id=violation.attrib["rule"],
                )
                for file in root.iterfind("file")
                for violation in file.iterfind("violation")
            ],
            problems=[
                Unit(error.attrib["filename"], "failed", f"PMD: {error.get('msg')}"[:300])
                for error in root.iterfind("error")
            ],
            suppressed=len(root.findall("suppressedviolation")),
        )
