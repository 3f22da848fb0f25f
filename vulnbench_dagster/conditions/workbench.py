"""All that a condition works with. It owns reading, long files, concurrency and the statuses of units."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path
from typing import Any, Generic, TypeVar

from vulnbench_dagster.conditions.merging import over_parts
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
    private: tuple[Path, ...] = ()
    """Where the labels are, so that a sandbox can keep them from a program."""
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
        """Up to `max_file_bytes` of a file that the view lists as readable."""
        return self.view.read(path, self._cap)

    def parts(self, path: str) -> list[SourceFile]:
        """All of a file, in parts of at most `max_file_bytes`."""
        from vulnbench_dagster.analysis.splitting import parts_of

        return parts_of(self.view.read(path), self._cap)

    @property
    def _cap(self) -> int:
        return self.knobs.max_file_bytes if isinstance(self.knobs, ReadKnobs) else MAX_SOURCE_BYTES

    def map(self, units: Sequence[str], work: Callable[[str, Ask], T]) -> dict[str, T | UnitError]:
        """One step of each unit's work, concurrently."""
        assert self.session, "the condition declares no model"
        return self.session.map(units, work)

    def each(self, units: Sequence[str], work: Callable[[str, Ask], list[Finding]]) -> Outcome:
        """Each unit's findings, and how it ended."""

        def credited(unit: str, ask: Ask) -> list[Finding]:
            def credit(finding: Finding) -> Finding:
                return replace(finding, unit=unit, call_id=finding.call_id or ask.last_call_id)

            try:
                found = work(unit, ask)
            except UnitError as error:
                error.findings = [credit(each) for each in error.findings]
                raise
            return [credit(each) for each in found]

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
        """A finding is credited to the file that was asked about, whatever a reply says.

        `work` is given a long file part by part.
        """

        def on_file(path: str, ask: Ask) -> list[Finding]:
            try:
                return [replace(each, file=path) for each in over_parts(self.parts(path), work, ask)]
            except UnitError as error:
                error.findings = [replace(each, file=path) for each in error.findings]
                raise

        return self.each(self.view.files if files is None else files, on_file)
