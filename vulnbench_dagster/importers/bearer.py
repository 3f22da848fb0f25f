"""Bearer's `--format json` and `--format jsonv2`."""

from typing import Any

from vulnbench_dagster.core.findings import Finding, Unit
from vulnbench_dagster.importers.base import WHOLE_RUN, Document, Importer, Report
from vulnbench_dagster.importers.fields import cwes, line_number, severity

_LEVELS = {"critical", "high", "medium", "low", "warning"}


class Bearer(Importer):
    name = "bearer"

    def recognises(self, document: Document) -> bool:
        fields = document.fields
        if fields.keys() <= _LEVELS:
            firsts = [each[0] for each in fields.values() if isinstance(each, list) and each]
            return any(isinstance(each, dict) and "cwe_ids" in each for each in firsts)
        return fields.get("source") == "Bearer"

    def read(self, document: Document) -> Report:
        fields = document.fields
        if "source" not in fields:
            return Report(
                tool="bearer", findings=[_finding(item, level) for level in fields for item in fields[level]]
            )
        return Report(
            tool="bearer",
            version=fields.get("version"),
            findings=[_finding(item, item.get("severity")) for item in fields["findings"] or ()],
            problems=[
                Unit(error.get("filename") or WHOLE_RUN, "failed", f"Bearer: {error.get('error')}"[:300])
                for error in fields.get("errors") or ()
            ],
        )


def _finding(item: dict[str, Any], level: str | None) -> Finding:
    return Finding(
        file=item["filename"],
        line=line_number(item["line_number"]),
        end_line=line_number((item.get("sink") or {}).get("end")),
        cwes=cwes(item.get("cwe_ids")),
        title=item.get("title"),
        message=item.get("description") or "",
        # Bearer's `warning` is its lowest level.
        severity="info" if level == "warning" else severity(level),
        tool="bearer",
        rule_id=item["id"],
    )
