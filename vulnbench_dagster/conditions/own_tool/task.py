"""The one task that every agent is given, and the findings file that it asks for."""

import re
from typing import Any

from vulnbench_dagster.conditions.steps.answers import probability
from vulnbench_dagster.conditions.steps.review import how_to_name
from vulnbench_dagster.core.brief import Brief, task_in
from vulnbench_dagster.core.errors import BadInput
from vulnbench_dagster.core.findings import Finding, Unit
from vulnbench_dagster.importers.base import WHOLE_RUN, Document, Report
from vulnbench_dagster.importers.fields import line_number, severity, typed_cwes
from vulnbench_dagster.llm.prompts import prompt

_IN_A_CONTRACT = '"contract": "...", "function": "..."'
_FIELDS = {"cwe": '"cwe": 0', "class": f'{_IN_A_CONTRACT}, "class": "..."', "prose": _IN_A_CONTRACT}


def task_for(brief: Brief, source: str, output: str) -> str:
    what = task_in(brief, prompt(__file__, "task.txt", source=source))
    parts = {"answer": how_to_name(brief), "fields": _FIELDS[brief.answer]}
    return f"{what}\n\n{prompt(__file__, 'task_format.txt', source=source, output=output, **parts)}"


def findings_file(document: Document, tool: str) -> Report:
    """A model wrote it, so one entry that cannot be read costs that entry, and the cell is not complete."""
    if not isinstance(entries := document.fields.get("findings", document.json), list):
        raise BadInput(f"{document.origin} holds no list of findings.{document.opening}")
    report = Report(tool=tool, findings=[])
    for number, entry in enumerate(entries, 1):
        try:
            report.findings.append(_finding(entry))
        except (AttributeError, TypeError, ValueError, OverflowError) as error:
            report.problems.append(Unit(WHOLE_RUN, "malformed", f"finding {number} cannot be read: {error}"))
    return report


def _finding(entry: dict[str, Any]) -> Finding:
    def text(name: str) -> str | None:
        value = entry.get(name)
        return None if value is None else str(value).encode(errors="replace").decode().strip() or None

    if not isinstance(entry.get("file"), str) or not text("file"):
        raise ValueError("it names no file")
    first, _, last = (text("line") or "").partition("-")
    confidence = entry.get("confidence")
    return Finding(
        file=text("file"),
        line=line_number(first),
        end_line=line_number(last),
        cwes=typed_cwes(re.sub("['\"]", "", text("cwe") or "")),
        vuln_class=text("class"),
        contract=text("contract"),
        function=text("function"),
        title=text("title"),
        message=text("description") or "",
        severity=severity(text("severity")),
        confidence=probability(confidence) if isinstance(confidence, int | float) else None,
    )
