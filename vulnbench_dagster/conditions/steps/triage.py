"""A model gives a verdict on each of a scanner's alerts. It can neither add one nor move one."""

import json
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

from pydantic import create_model

from vulnbench_dagster.conditions.steps.answers import probability
from vulnbench_dagster.conditions.steps.listing import listing
from vulnbench_dagster.conditions.steps.scan_outcome import outcome_of
from vulnbench_dagster.conditions.workbench import Workbench
from vulnbench_dagster.core.brief import task_in
from vulnbench_dagster.core.chat import Message
from vulnbench_dagster.core.findings import Finding, Outcome, UnitError, Verdict
from vulnbench_dagster.core.source import SourceFile
from vulnbench_dagster.llm.prompts import prompt, quoted
from vulnbench_dagster.llm.replies import Reply
from vulnbench_dagster.llm.session import Ask, Asking

ALERTS_PER_CALL = 10
_SHOWN = (
    "line",
    "url",
    "method",
    "parameter",
    "contract",
    "function",
    "cwe",
    "vuln_class",
    "rule_id",
    "title",
)

Context = Callable[[str], tuple[str, bool]]
"""Given a unit: the fenced material to show beside its alerts, and whether that was cut short."""


class Judgement(Reply):
    reason: str
    verdict: Verdict
    confidence: float


def triage(
    bench: Workbench[Any],
    context: Context | None = None,
    guidance: str = "",
    through: Callable[[Ask], Asking] = lambda ask: ask,
) -> Outcome:
    """Without `context`, a unit is a file and its source is shown. A unit with no alert costs no call."""
    scanned = outcome_of(bench.scan)
    alerts: dict[str, list[Finding]] = defaultdict(list)
    for finding in scanned.findings:
        alerts[finding.unit or ""].append(finding)
    task = f"{task_in(bench.brief, prompt(__file__, 'triage.txt'))} {prompt(__file__, 'triage_format.txt')}"
    system = Message("system", "\n\n".join(filter(None, [task, guidance])))

    def work(unit: str, ask: Ask) -> list[Finding]:
        try:
            material, is_cut = context(unit) if context else ("", False)
            groups = [(material, alerts[unit])] if context else by_part(bench.parts(unit), alerts[unit])
        except UnitError as error:
            raise UnitError(error.status, error.reason, alerts[unit]) from None
        judged: list[Finding] = []
        for number, (shown, group) in enumerate(groups, 1):
            try:
                judged += judge_alerts(through(ask), system, shown, group)
            except UnitError as error:
                unasked = [alert for _, later in groups[number:] for alert in later]
                raise UnitError(error.status, error.reason, judged + error.findings + unasked) from None
        if is_cut:
            raise UnitError("truncated", "only the start of the file was read (max_file_bytes)", judged)
        return judged

    outcome = bench.each(list(alerts), work)
    failed = {unit.unit: unit for unit in outcome.units if unit.status != "ok"}
    rejected = sum(not finding.is_alarm for finding in outcome.findings)
    bench.trace |= {"alerts": len(scanned.findings), "rejected": rejected}
    return Outcome(outcome.findings, [failed.get(unit.unit, unit) for unit in scanned.units])


def by_part(parts: Sequence[SourceFile], alerts: Sequence[Finding]) -> list[tuple[str, list[Finding]]]:
    """Each alert with the listing of the part that shows the most around it."""
    spans = [(part.first_line, part.first_line + len(part.lines) - 1) for part in parts]
    groups: dict[int, list[Finding]] = defaultdict(list)
    for alert in alerts:
        margins = [min((alert.line or 1) - first, last - (alert.line or 1)) for first, last in spans]
        groups[margins.index(max(margins))].append(alert)
    return [(listing(parts[index]), group) for index, group in groups.items()]


def judge_alerts(ask: Asking, system: Message, material: str, alerts: list[Finding]) -> list[Finding]:
    judged: list[Finding] = []
    try:
        for start in range(0, len(alerts), ALERTS_PER_CALL):
            judged += _judge(ask, system, material, alerts[start : start + ALERTS_PER_CALL])
    except UnitError as error:
        # An alert that got no verdict still stands: a failure must not pass for a rejection.
        raise UnitError(error.status, error.reason, judged + alerts[len(judged) :]) from None
    return judged


def _judge(ask: Asking, system: Message, material: str, alerts: Sequence[Finding]) -> list[Finding]:
    shown = {f"alert_{number}": _shown(alert) for number, alert in enumerate(alerts, 1)}
    question = "\n\n".join(filter(None, [material, quoted("ALERTS", json.dumps(shown, indent=1))]))
    judgements: dict[str, Judgement] = vars(ask([system, Message("user", question)], _shape(len(alerts))))
    return [
        replace(
            alert,
            verdict=judgements[name].verdict,
            confidence=probability(judgements[name].confidence),
            evidence=judgements[name].reason,
        )
        for name, alert in zip(shown, alerts, strict=True)
    ]


def _shown(alert: Finding) -> dict[str, Any]:
    return {name: value for name in (*_SHOWN, "message", "evidence") if (value := getattr(alert, name))}


@cache
def _shape(count: int) -> type[Reply]:
    """One required field an alert, so that a reply cannot pass over any."""
    fields: dict[str, Any] = {f"alert_{number}": (Judgement, ...) for number in range(1, count + 1)}
    return create_model("Triage", __base__=Reply, **fields)
