"""Findings of published audits. They are prose, so a model judges what matches."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from vulnbench_dagster.core.errors import BadInput
from vulnbench_dagster.core.findings import Finding
from vulnbench_dagster.core.labels import Label
from vulnbench_dagster.core.scorecard import Match, MatchOutcome
from vulnbench_dagster.core.votes import Fit
from vulnbench_dagster.llm.session import Session
from vulnbench_dagster.scoring.audit_metrics import audit_metrics
from vulnbench_dagster.scoring.base import Family, Scored, Task
from vulnbench_dagster.scoring.judge.ballots import Ruling, agreement
from vulnbench_dagster.scoring.judge.measured import Measurement, measurement_of
from vulnbench_dagster.scoring.judge.search import JudgeKnobs, Search

_OUTCOMES: dict[Fit | None, MatchOutcome] = {
    "full": "TP",
    "partial": "partial",
    "none": "FN",
    None: "unjudged",
}
_ADVICE = re.compile(r"info(rmational)?|best[ _-]?practices?", re.IGNORECASE)
_PROVIDER = re.compile(r"^(local:|api:\w+:)|:latest$")
_UNMEASURED = "The judge's agreement with people is not measured. `vulnbench judge {}` measures it."


class Audit(Family):
    name = "audit"
    policies = ("auditagent",)
    headline = "f1"
    knobs = JudgeKnobs
    needs_judge = True

    @staticmethod
    def pooled(matches: Sequence[Match]) -> dict[str, Any]:
        return audit_metrics(matches)

    def score(self, task: Task) -> Scored:
        if task.judge is None:
            raise BadInput("Audit findings are prose, so a model must judge them. Name one with --judge.")
        knobs = JudgeKnobs.pick(task.knobs.model_dump())
        alarms = dict(task.alarms())
        search = Search(task.judge, knobs, alarms)
        rulings = search.rulings(task.truth.labels)
        used = {ruling.finding_index for ruling in rulings.values()}
        matches = [_of_truth(label, rulings[label.label_id]) for label in task.truth.labels]
        matches += [_of_leftover(index, finding) for index, finding in alarms.items() if index not in used]
        project = task.truth.details.get("project")
        matches = [replace(match, case_id=project) for match in matches]
        agreed = agreement(search.votes)
        spent = {f"judge_{name}": value for name, value in task.judge.usage().items()}
        cost = {"judge_cost_usd": spent.pop("judge_cost_usd")}
        who = {"project": project, "judge": task.judge.model.name}
        unjudged = [match for match in matches if match.outcome == "unjudged"]
        measured = measurement_of(task.judge.model, knobs.judge_iterations)
        checked = {"judge_measured": measured and measured.record()}
        kappa = {
            "judge_kappa": measured.full["kappa"].value if measured and "kappa" in measured.full else None
        }
        return Scored(
            matches=matches,
            metrics=audit_metrics(matches) | {"judge_agreement": agreed["agreement"]} | kappa | cost,
            by_severity={
                severity: audit_metrics(match for match in matches if match.severity == severity)
                for severity in sorted({match.severity for match in matches if match.severity})
            },
            record=who | knobs.model_dump() | {"votes": len(search.votes)} | agreed | spent | checked,
            notes=[*task.truth.details.get("notes", ()), *_warnings(task, task.judge, measured)],
            error=(
                f"The judge failed on {len(unjudged)} of {len(rulings)} true findings ({unjudged[0].reason})."
                if unjudged
                else None
            ),
            tables={"votes": search.votes},
        )


def _of_truth(label: Label, ruling: Ruling) -> Match:
    return Match(
        outcome=_OUTCOMES[ruling.fit],
        label_id=label.label_id,
        finding_index=ruling.finding_index,
        severity=label.severity,
        reason=ruling.reason,
    )


def _of_leftover(index: int, finding: Finding) -> Match:
    is_advice = _ADVICE.fullmatch(finding.severity or "")
    return Match(
        outcome="ignored" if is_advice else "FP",
        finding_index=index,
        severity=finding.severity,
        reason="informational, so no false positive" if is_advice else "it matches no finding of the audit",
    )


def _warnings(task: Task, judge: Session, measured: Measurement | None) -> Iterator[str]:
    spec = judge.model.spec
    authors = {task.model, *(finding.tool for finding in task.findings)}
    if _plain_name(spec) in {_plain_name(author) for author in authors if author}:
        yield f"{spec} judged its own findings, and may favour them. Name another model with --judge."
    if judge.model.provider.is_mock:
        yield "The judge is mock, which is no real model: these matches mean nothing."
    yield measured.sentence if measured else _UNMEASURED.format(judge.model.name)


def _plain_name(model: str) -> str:
    """The same model may be reached through another provider, or be named by an imported report."""
    return _PROVIDER.sub("", model).rpartition("/")[2].lower()
