"""What a scoring family implements."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

from vulnbench_dagster.core.errors import unknown
from vulnbench_dagster.core.findings import Finding
from vulnbench_dagster.core.knobs import Knobs
from vulnbench_dagster.core.labels import GroundTruth, Label
from vulnbench_dagster.core.scorecard import Match, MatchOutcome
from vulnbench_dagster.llm.session import Session
from vulnbench_dagster.scoring.metrics import metrics_of


@dataclass(frozen=True)
class Task:
    truth: GroundTruth
    """Narrowed to the evaluation's scope."""
    findings: Sequence[Finding]
    """Rejected ones too, since a match names a finding by its place here."""
    policy: str
    files: Sequence[str] = ()
    """Every file of the source, where it is known."""
    knobs: Knobs = field(default_factory=Knobs)
    judge: Session | None = None
    model: str | None = None
    """The model whose findings these are."""
    unfinished: Collection[str] = ()
    """On pairs: the units that did not end ok."""

    def alarms(self) -> list[tuple[int, Finding]]:
        return [(index, finding) for index, finding in enumerate(self.findings) if finding.is_alarm]


@dataclass(kw_only=True)
class Scored:
    matches: list[Match]
    metrics: dict[str, Any]
    by_category: dict[str, Any] = field(default_factory=dict)
    by_severity: dict[str, Any] = field(default_factory=dict)
    record: dict[str, Any] = field(default_factory=dict)
    """Stored as the scorecard's `scoring`."""
    notes: list[str] = field(default_factory=list)
    error: str | None = None
    """Set when part of the scoring could not be done. The scorecard is then incomplete."""
    tables: dict[str, Sequence[object]] = field(default_factory=dict)
    """Rows for relations of the family's own, by relation name."""


class Family(ABC):
    name: ClassVar[str]
    policies: ClassVar[tuple[str, ...]]
    """The default first."""
    headline: ClassVar[str]
    """The metric to rank by."""
    knobs: ClassVar[type[Knobs]] = Knobs
    needs_judge: ClassVar[bool] = False

    @classmethod
    def policy(cls, name: str | None) -> str:
        if name is not None and name not in cls.policies:
            raise unknown(f"policy for {cls.name} labels:", name, cls.policies)
        return name or cls.policies[0]

    @staticmethod
    def pooled(matches: Sequence[Match]) -> dict[str, Any]:
        """The metrics of several targets' matches, taken together."""
        return metrics_of(matches, negatives=any(match.outcome == "TN" for match in matches))

    def check_report(self, task: Task) -> None:  # noqa: B027
        """Raise `BadInput` when an imported report is about something else than these labels."""

    @abstractmethod
    def score(self, task: Task) -> Scored: ...


def match_on(outcome: MatchOutcome, label: Label, index: int | None, reason: str) -> Match:
    return Match(
        outcome=outcome,
        label_id=label.label_id,
        finding_index=index,
        case_id=label.case_id,
        category=label.category,
        severity=label.severity,
        reason=reason,
    )
