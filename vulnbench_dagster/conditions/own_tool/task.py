"""The one task that every agent is given, and the findings file that it asks for."""

import re
from typing import Any

from vulnbench_dagster.conditions.steps.answers import probability
from vulnbench_dagster.conditions.steps.review import how_to_name
from vulnbench_dagster.core.brief import Brief, task_in
from vulnbench_dagster.core.errors import BadInput
from vulnbench_dagster.core.findings import Finding, Unit
from vulnbench_dagster.importers.base import WHOLE_RUN, Document, Report
from vulnbench_dagster.importers.fields import severity, typed_cwes
from vulnbench_dagster.importers.plain_csv import COLUMNS
from vulnbench_dagster.llm.prompts import prompt
from vulnbench_dagster.places.spellings import file_place, line_range
from vulnbench_dagster.plumbing.tables import positions_in

_IN_A_CONTRACT = '"contract": "...", "function": "..."'
_FIELDS = {"cwe": '"cwe": 0', "class": f'{_IN_A_CONTRACT}, "class": "..."', "prose": _IN_A_CONTRACT}
_KEYS = {**COLUMNS, **dict.fromkeys(("class", "contract", "function", "title", "confidence"), ())}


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


def _finding(written: dict[str, Any]) -> Finding:
    values = list(written.values())
    entry = {name: values[position] for name, position in positions_in(list(written), _KEYS).items()}

    def text(name: str) -> str | None:
        value = entry.get(name)
        return None if value is None else str(value).encode(errors="replace").decode().strip() or None

    if not isinstance(entry.get("file"), str) or not text("file"):
        raise ValueError("it names no file")
    file, line = text("file") or "", text("line")
    place = file_place(file)
    if place and place["line"]:
        place["file"] = "/" * file.startswith("/") + place["file"]
    else:
        place = {"file": file}
    if line and line != "0":
        place |= line_range(line)
    confidence: Any = entry.get("confidence")
    return Finding(
        **place,
        cwes=typed_cwes(re.sub("['\"]", "", text("cwe") or "")),
        vuln_class=text("class"),
        contract=text("contract"),
        function=text("function"),
        title=text("title"),
        message=text("message") or "",
        severity=severity(text("severity")),
        confidence=probability(confidence) if type(confidence) in (int, float) else None,
    )
