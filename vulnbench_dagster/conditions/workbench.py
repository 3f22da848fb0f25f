"""All that a condition works with. It owns reading, caps, concurrency and the statuses of units."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any, Generic, TypeVar

from vulnbench_dagster.core.brief import Brief
from vulnbench_dagster.core.findings import Finding, Outcome, Unit, UnitError
from vulnbench_dagster.core.knobs import Knobs, ReadKnobs
from vulnbench_dagster.core.source import MAX_SOURCE_BYTES, SourceFile, View
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.importers.base import Report
from vulnbench_dagster.llm.session import Ask, Session
from vulnbench_dagster.plumbing.secrets import Keys

K = TypeVar("K", bound=Knobs)
T = TypeVar("T")


@dataclass
class Workbench(Generic[K]):
    workspace: Workspace
    knobs: K
    view: View
    brief: Brief = field(default_factory=Brief)
    session: Session | None = None
    report: Report | None = None
    keys: Keys = field(default_factory=Keys)
    fresh_since: datetime | None = None
    """Nothing that was kept before this moment may be reused."""
    trace: dict[str, Any] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    tool_versions: dict[str, str] = field(default_factory=dict)
    ruleset_hash: str | None = None
    left_out: set[str] = field(default_factory=set)
    """Files whose labels must not be scored, such as examples that a rule author was shown."""

    @property
    def scan(self) -> Report:
        """The scanner's report, in the view's names."""
        assert self.report, "the condition declares no scanner"
        return self.report

    def read(self, path: str) -> SourceFile:
        cap = self.knobs.max_file_bytes if isinstance(self.knobs, ReadKnobs) else MAX_SOURCE_BYTES
        return self.view.read(path, cap)

    def map(self, units: Sequence[str], work: Callable[[str, Ask], T]) -> dict[str, T | UnitError]:
        """One step of each unit's work, concurrently."""
        assert self.session, "the condition declares no model"
        return self.session.map(units, work)

    def each(self, units: Sequence[str], work: Callable[[str, Ask], list[Finding]]) -> Outcome:
        """Each unit's findings, and how it ended."""

        def credited(unit: str, ask: Ask) -> list[Finding]:
            try:
                found = work(unit, ask)
            except UnitError as error:
                error.findings = [
                    replace(each, unit=unit, call_id=ask.last_call_id) for each in error.findings
                ]
                raise
            return [replace(each, unit=unit, call_id=ask.last_call_id) for each in found]

        outcome = Outcome()
        for unit, result in self.map(units, credited).items():
            if isinstance(result, UnitError):
                outcome.findings += result.findings
                outcome.units.append(Unit(unit, result.status, result.reason))
            else:
                outcome.findings += result
                outcome.units.append(Unit(unit))
        return outcome

    def each_file(
        self, work: Callable[[SourceFile, Ask], list[Finding]], files: Sequence[str] | None = None
    ) -> Outcome:
        """A finding is credited to the file that was asked about, whatever a reply says."""

        def on_file(path: str, ask: Ask) -> list[Finding]:
            file = self.read(path)
            try:
                found = [replace(each, file=path) for each in work(file, ask)]
            except UnitError as error:
                error.findings = [replace(each, file=path) for each in error.findings]
                raise
            if file.cut_at:
                raise UnitError(
                    "truncated", f"only the first {file.cut_at} bytes were read (max_file_bytes)", found
                )
            return found

        return self.each(self.view.files if files is None else files, on_file)
