"""How a SARIF run ended. One scan must end the same in SARIF as in its tool's own format."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from vulnbench_dagster.core.findings import Unit
from vulnbench_dagster.importers.base import WHOLE_RUN, Report
from vulnbench_dagster.importers.spotbugs import MISSING_CLASSES
from vulnbench_dagster.importers.unparsed import is_parse_failure, unparsed_notes

# Semgrep names the file only in the first line of a notice's text.
_SEMGREP_FILE = re.compile(r"[^\n]*?(?: at line ([^\n]+):\d+:| when running \S+ on ([^\n]+):) *(?:\n|$)")


@dataclass(frozen=True, kw_only=True)
class Notice:
    kind: str
    level: str
    text: str
    file: str


def add_ending(report: Report, tool: str, invocation: dict[str, Any], notices: Sequence[Notice]) -> None:
    if invocation.get("executionSuccessful") is False and not _only_found_bugs(tool, invocation):
        report.problems.append(Unit(WHOLE_RUN, "failed", f"{tool} says that its run did not succeed"))
    is_semgrep = tool in ("semgrep", "opengrep")
    unparsed = []
    for notice in notices:
        named = _SEMGREP_FILE.match(notice.text) if is_semgrep else None
        file = notice.file or (named[1] or named[2] if named else "")
        if notice.kind == "spotbugs-missing-classes":
            report.notes.append(MISSING_CLASSES)
        elif is_semgrep and file and is_parse_failure(notice.kind):
            unparsed.append(file)
        # What Semgrep's JSON lists as errors, its SARIF gives as warnings.
        elif notice.level == "error" or (is_semgrep and notice.level == "warning"):
            reason = " ".join(f"{tool}: {notice.text or 'error'}".split())[:300]
            report.problems.append(Unit(file or WHOLE_RUN, "failed", reason))
    report.notes += unparsed_notes(tool.title(), unparsed)


def _only_found_bugs(tool: str, invocation: dict[str, Any]) -> bool:
    """SpotBugs' exit code is a sum: 1 for bugs found, 2 for missing classes, 4 for errors."""
    if tool == "spotbugs" and "exitCode" in invocation:
        return invocation["exitCode"] in (1, 2, 3)
    return "BUGS FOUND" in (invocation.get("exitSignalName"), invocation.get("exitCodeDescription"))
