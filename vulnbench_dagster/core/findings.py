"""The one shape that every detector's output takes.

Row types here and in the sibling modules annotate each field with its column comment.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Annotated, Literal

Verdict = Literal["confirmed", "candidate", "not_supported"]
UnitStatus = Literal["ok", "refused", "truncated", "malformed", "failed", "skipped"]


@dataclass(frozen=True, slots=True, kw_only=True)
class Finding:
    file: Annotated[str | None, "Path of the file, from the target's source folder where known."] = None
    line: Annotated[int | None, "First line, counted from 1."] = None
    end_line: Annotated[int | None, "Last line."] = None
    url: Annotated[str | None, "URL or route, for a dynamic finding."] = None
    method: Annotated[str | None, "HTTP method."] = None
    parameter: Annotated[str | None, "HTTP parameter."] = None
    case_id: Annotated[str | None, "The benchmark case, when the report names one."] = None
    contract: Annotated[str | None, "Smart contract."] = None
    function: Annotated[str | None, "Function."] = None
    location: Annotated[str | None, "The place in the detector's own words."] = None
    cwes: Annotated[tuple[int, ...], "Every CWE named, in the detector's order."] = ()
    vuln_class: Annotated[str | None, "Class of bug, where CWEs do not fit."] = None
    title: Annotated[str | None, "One-line summary."] = None
    message: Annotated[str, "The detector's description."] = ""
    severity: Annotated[str | None, "critical, high, medium, low or info; else the tool's own word."] = None
    confidence: Annotated[float | None, "From 0 to 1."] = None
    verdict: Annotated[Verdict, "confirmed, candidate, or not_supported (rejected: no alarm)."] = "candidate"
    evidence: Annotated[str | None, "What supports the verdict."] = None
    flow: Annotated[tuple[str, ...], "Each step of its data flows as file:line, from a SARIF report."] = ()
    tool: Annotated[str | None, "Scanner that raised it, in lower case. Null for a model's own."] = None
    rule_id: Annotated[str | None, "The scanner's rule."] = None
    unit: Annotated[str | None, "The unit of work that produced it."] = None
    call_id: Annotated[str | None, "The unit's last model call; joins model_calls."] = None

    @property
    def cwe(self) -> int | None:
        return self.cwes[0] if self.cwes else None

    @property
    def is_alarm(self) -> bool:
        return self.verdict != "not_supported"

    @property
    def steps(self) -> list[tuple[str, int]]:
        """The file and the line of each place in `flow`."""
        return [(file, int(line)) for file, _, line in (step.rpartition(":") for step in self.flow)]

    def with_flow_in(self, rename: Callable[[str], str]) -> "Finding":
        flow = tuple(f"{rename(file)}:{line}" for file, line in self.steps)
        return replace(self, flow=flow) if flow else self


@dataclass(frozen=True, slots=True)
class Unit:
    unit: Annotated[str, "A file or an endpoint."]
    status: Annotated[UnitStatus, "ok, refused, truncated, malformed, failed or skipped."] = "ok"
    reason: Annotated[str | None, "Why it ended so."] = None


@dataclass
class Outcome:
    """What a detector produced, and how each piece of its work ended."""

    findings: list[Finding] = field(default_factory=list)
    units: list[Unit] = field(default_factory=list)


class UnitError(Exception):
    """Ends one unit and no other. `findings` are those that still stand."""

    def __init__(self, status: UnitStatus, reason: str, findings: list[Finding] | None = None) -> None:
        super().__init__(reason)
        self.status: UnitStatus = status
        self.reason = reason
        self.findings = findings or []
