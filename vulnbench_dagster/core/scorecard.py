"""An evaluation's score under one policy and one version of the labels."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Annotated, Any, Literal

from vulnbench_dagster.core.evaluation import Evaluation, Status, new_id, now

MatchOutcome = Literal["TP", "FP", "FN", "TN", "partial", "duplicate", "ignored", "unjudged"]


@dataclass(frozen=True, slots=True, kw_only=True)
class Match:
    outcome: Annotated[MatchOutcome, "TP, FP, FN or TN; else partial, duplicate, ignored or unjudged."]
    label_id: Annotated[str | None, "The label. Null for a finding that fits none."] = None
    finding_index: Annotated[int | None, "The finding. Null for a label that none fits."] = None
    case_id: Annotated[str | None, "The benchmark case."] = None
    category: Annotated[str | None, "The label's category, else the finding's."] = None
    severity: Annotated[str | None, "The label's severity, else the finding's."] = None
    reason: Annotated[str, "Why it counted so."]


@dataclass(frozen=True, kw_only=True)
class Scorecard:
    scorecard_id: Annotated[str, "An evaluation under one policy and labels."] = field(default_factory=new_id)
    evaluation_id: Annotated[str, "The evaluation scored."]
    status: Annotated[
        Status, "complete, incomplete (a unit or a judgement is missing), failed or not_applicable."
    ]
    error: Annotated[str | None, "Why it is not complete."] = None
    family: Annotated[str, "Scoring family."]
    policy: Annotated[str, "Matching policy."]
    default_policy: Annotated[str | None, "The family's default when it was scored. Null in release 0.1."] = (
        None
    )
    label_hash: Annotated[str, "Version of the labels; joins labels."]
    headline: Annotated[str, "The metric that this family ranks by."]
    metrics: Annotated[dict[str, Any], "Every metric. An undefined ratio is null."]
    by_category: Annotated[dict[str, Any], "Metrics of each category."] = field(default_factory=dict)
    by_severity: Annotated[dict[str, Any], "Metrics of each severity."] = field(default_factory=dict)
    intervals: Annotated[dict[str, Any], "95% interval of each headline metric."] = field(
        default_factory=dict
    )
    scoring: Annotated[dict[str, Any], "What the family recorded of its work."] = field(default_factory=dict)
    notes: Annotated[tuple[str, ...], "What a reader of the numbers should know."] = ()
    scored_at: Annotated[datetime, "When it was scored, in UTC."] = field(default_factory=now)
    scoring_run_id: Annotated[str | None, "The Dagster run that scored it."] = None
    scoring_hash: Annotated[str, "Hash of the labels, the policy and the scoring code."]


@dataclass(frozen=True)
class Result:
    evaluation: Evaluation
    scorecard: Scorecard

    @property
    def succeeded(self) -> bool:
        return self.scorecard.status in ("complete", "not_applicable")
