"""Contract cases (Litmus, SmartBugs): a finding must name a labelled bug's place and class."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from vulnbench_dagster.core.errors import BadInput
from vulnbench_dagster.core.findings import Finding
from vulnbench_dagster.core.labels import Label
from vulnbench_dagster.core.scorecard import Match
from vulnbench_dagster.scoring.base import Family, Scored, Task, match_on
from vulnbench_dagster.scoring.contract_places import Places
from vulnbench_dagster.scoring.contract_rules import OUTSIDE, Rules
from vulnbench_dagster.scoring.metrics import breakdown, metrics_of, ratio
from vulnbench_dagster.scoring.pairing import most_pairs

Fits = Mapping[int, list[Label]]
"""The labels that each finding fits, by the finding's index."""


class Contracts(Family):
    name = "contracts"
    policies = ("exact", "litmus")
    headline = "f1"

    def check_report(self, task: Task) -> None:
        if task.findings and not any(map(Places(task).knows, task.findings)):
            first, label = task.findings[0], task.truth.labels[0]
            raise BadInput(
                f"None of the report's {len(task.findings)} findings is in a labelled case: the first is in "
                f"{first.case_id or first.file or first.contract or first.url or 'no file or contract'}, "
                f"and the first label is in {label.case_id} ({label.file or label.contract})."
            )

    def score(self, task: Task) -> Scored:
        rules = Rules(task)
        fits: dict[int, list[Label]] = {}
        ignored = []
        for index, finding in task.alarms():
            if reason := rules.why_ignored(finding):
                ignored.append(Match(outcome="ignored", finding_index=index, reason=reason))
            else:
                fits[index] = rules.fitting(finding)
        found = _first_come(fits) if task.policy == "litmus" else _most_pairs(fits)
        matches = _explain(task, rules, fits, found)

        twins = {label.label_id for label in task.truth.labels if not label.vulnerable}
        metrics: dict[str, Any] = metrics_of(matches, negatives=bool(twins))
        outside = sum(match.reason == OUTSIDE for match in ignored)
        unclassed = sum(not rules.class_of(task.findings[index]) for index in fits)
        unpaired = (task.findings[index] for index in fits if not fits[index])
        metrics |= {
            "findings_other_class": sum(map(rules.is_of_another_class, unpaired)),
            "fp_per_case": ratio(metrics["fp"], len(rules.cases)),
            "twin_fpr": ratio(len(twins) - metrics["tn"], len(twins)),
            "duplicates": sum(match.outcome == "duplicate" for match in matches),
            "findings_outside": outside,
            "findings_without_class": unclassed,
        }
        notes = {
            f"{outside} finding(s) lie outside the scored cases and do not count.": outside,
            f"{len(ignored) - outside} low-impact result(s) of rules do not count.": len(ignored) - outside,
            f"{unclassed} finding(s) name no class of contract bug.": unclassed,
        }
        return Scored(
            matches=matches + ignored,
            metrics=metrics,
            by_category=breakdown(matches, "category", negatives=bool(twins)),
            by_severity=breakdown(matches, "severity", negatives=bool(twins)),
            notes=[note for note, applies in notes.items() if applies],
        )


def _first_come(fits: Fits) -> dict[str, int]:
    found: dict[str, int] = {}
    for index, labels in fits.items():
        if real := [label for label in labels if label.vulnerable]:
            found.setdefault(real[0].label_id, index)
    return found


def _most_pairs(fits: Fits) -> dict[str, int]:
    """Findings enter by what they fit, so their order cannot matter."""
    wanted = {index: sorted(label.label_id for label in fits[index] if label.vulnerable) for index in fits}
    candidates: dict[str, list[int]] = defaultdict(list)
    for index in sorted(wanted, key=wanted.__getitem__):
        for label_id in wanted[index]:
            candidates[label_id].append(index)
    return most_pairs(candidates)


def _explain(task: Task, rules: Rules, fits: Fits, found: Mapping[str, int]) -> list[Match]:
    matches = [
        match_on("TP", label, found[label.label_id], "a finding names its place and class")
        if label.label_id in found
        else match_on("FN", label, None, "no finding names its place and class")
        for label in task.truth.labels
        if label.vulnerable
    ]
    credited = set(found.values())
    for index, labels in fits.items():
        if index in credited:
            continue
        if real := [label for label in labels if label.vulnerable]:
            matches.append(match_on("duplicate", real[0], index, "the bug is already found"))
        elif labels:
            matches.append(match_on("FP", labels[0], index, "the bug that it names is fixed here"))
        else:
            matches.append(_stray(rules, index, task.findings[index]))
    flagged = {match.label_id for match in matches}
    return matches + [
        match_on("TN", label, None, "safe code, not flagged")
        for label in task.truth.labels
        if label.label_id not in flagged
    ]


def _stray(rules: Rules, index: int, finding: Finding) -> Match:
    named = rules.class_of(finding)
    if not named:
        reason = "names no class"
    elif rules.of_its_class(finding):
        reason = f"does not name the function or line of the labelled {named} bug"
    else:
        reason = f"no {named} bug is labelled there"
    return Match(
        outcome="FP",
        finding_index=index,
        case_id=rules.places.case_of(finding),
        category=named or None,
        severity=finding.severity,
        reason=reason,
    )
