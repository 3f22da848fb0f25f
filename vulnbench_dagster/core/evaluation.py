"""A cell, and the record of one finished run of it."""

import uuid
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Annotated, Any, Literal

from vulnbench_dagster.core.fingerprint import fingerprint

Status = Literal["complete", "incomplete", "failed", "not_applicable"]
DetectorKind = Literal["scanner", "model", "hybrid"]


def new_id() -> str:
    return uuid.uuid4().hex[:16]


def now() -> datetime:
    return datetime.now(UTC)


@dataclass(frozen=True, slots=True)
class Cell:
    target: str
    model: str | None
    condition: str

    def __str__(self) -> str:
        return " · ".join(filter(None, [self.target, self.model, self.condition]))

    def slot(self, variant: str, repeat: int) -> str:
        """Names the series of evaluations in which each one supersedes the last."""
        return fingerprint(self.target, self.model, self.condition, variant, repeat)


@dataclass(frozen=True, kw_only=True)
class Evaluation:
    evaluation_id: Annotated[str, "One finished run of a cell."] = field(default_factory=new_id)
    target: Annotated[str, "The code base and its ground truth."]
    model: Annotated[str | None, "The model's name or spec. Null when no model takes part."]
    condition: Annotated[str, "The way of detecting, or the tool of an imported report."]
    kind: Annotated[DetectorKind | None, "scanner, model or hybrid (both). Null when nobody has said."] = None
    variant: Annotated[str, "Fingerprint of variant_json."]
    variant_json: Annotated[dict[str, Any], "The settings that change the result, where not the default."]
    repeat: Annotated[int, "Which repeat, from 1."] = 1
    status: Annotated[Status, "complete, incomplete (some unit is not ok), failed or not_applicable."]
    error: Annotated[str | None, "Why it is not complete."] = None
    coverage: Annotated[float | None, "Share of units that are ok."] = None
    refusal_rate: Annotated[float | None, "Share of units that the model refused. Null when unknown."] = None
    is_mock: Annotated[bool, "True when the model is the built-in stand-in and no real model."] = False
    is_sample: Annotated[bool, "True when only part of the target was examined."] = False
    scope: Annotated[tuple[str, ...] | None, "The files that labels are narrowed to. Null for all."] = None
    n_units: Annotated[int, "Pieces of work."] = 0
    n_findings: Annotated[int | None, "Findings that count as alarms. Null without a result."] = None
    n_calls: Annotated[int, "Model calls behind the result, new or from the journal."] = 0
    input_tokens: Annotated[int | None, "Input tokens of those calls, cached ones too."] = 0
    output_tokens: Annotated[int | None, "Output tokens of those calls."] = 0
    cost_usd: Annotated[float | None, "What those calls cost. Null when a price is unknown."] = 0.0
    seconds: Annotated[float | None, "Wall time of this run, with its scan. Null when unknown."] = 0.0
    model_seconds: Annotated[float | None, "Summed latency of the calls. Null when unknown."] = 0.0
    notes: Annotated[tuple[str, ...], "What a reader of the numbers should know."] = ()
    trace: Annotated[dict[str, Any], "What the condition recorded of its own work."] = field(
        default_factory=dict
    )
    evaluated_at: Annotated[datetime, "When it finished, in UTC."] = field(default_factory=now)
    dagster_run_id: Annotated[str | None, "The Dagster run that made it."] = None
    source_hash: Annotated[str | None, "Hash of the files examined."] = None
    prompt_version: Annotated[str | None, "Hash of the condition's prompts and code."] = None
    ruleset_hash: Annotated[str | None, "Hash of the scanner's rules."] = None
    tool_versions: Annotated[dict[str, Any], "Version of each program used."] = field(default_factory=dict)
    model_identity: Annotated[str | None, "What answered: name, and digest or server."] = None
    generation: Annotated[dict[str, Any], "Generation settings."] = field(default_factory=dict)
    inputs_hash: Annotated[str | None, "Hash of all that the result depends on."] = None
    inputs: Annotated[dict[str, Any], "Hash of each thing that it depends on, by name."] = field(
        default_factory=dict
    )

    @property
    def cell(self) -> Cell:
        return Cell(self.target, self.model, self.condition)

    @property
    def slot(self) -> str:
        return self.cell.slot(self.variant, self.repeat)

    @property
    def is_imported(self) -> bool:
        return "reports" in self.trace

    @property
    def has_result(self) -> bool:
        return self.status in ("complete", "incomplete")


@dataclass(frozen=True, slots=True)
class CallUse:
    unit: Annotated[str, "The unit, or the shared step, that made the call."]
    call_id: Annotated[str, "Joins model_calls."]


State = Literal["current", "missing", "stale", "unfinished", "blocked", "unavailable"]


@dataclass(frozen=True, kw_only=True)
class CellState:
    target: Annotated[str, "The code base and its ground truth."]
    model: Annotated[str | None, "The model's name or spec. Null when no model takes part."]
    condition: Annotated[str, "The way of detecting."]
    state: Annotated[
        State,
        "current, missing, stale, unfinished, blocked (by bad input) or unavailable (a server or tool).",
    ]
    reason: Annotated[str, "Why it is not current."] = ""
    variant: Annotated[str, "The variant that the declared settings give."] = ""
    evaluation_id: Annotated[str | None, "The stored result that stands for it, if any."] = None
    coverage: Annotated[float, "Share of its units that the newest attempt finished."] = 0.0

    @property
    def cell(self) -> Cell:
        return Cell(self.target, self.model, self.condition)

    @property
    def can_run(self) -> bool:
        return self.state not in ("blocked", "unavailable")
