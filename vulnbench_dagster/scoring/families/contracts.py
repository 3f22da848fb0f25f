"""Contract cases (Litmus, SmartBugs): a finding must name a labelled bug's place and class."""

import re
from collections import defaultdict
from collections.abc import Callable, Mapping
from typing import Any

from vulnbench_dagster.core.contract_classes import dasp_class, litmus_alias, litmus_class
from vulnbench_dagster.core.errors import BadInput
from vulnbench_dagster.core.findings import Finding
from vulnbench_dagster.core.labels import Label
from vulnbench_dagster.core.scorecard import Match, MatchOutcome
from vulnbench_dagster.importers.slither import class_of_rule
from vulnbench_dagster.scoring.base import Family, Scored, Task
from vulnbench_dagster.scoring.contract_places import Places
from vulnbench_dagster.scoring.metrics import breakdown, metrics_of, ratio

NEAR_LINES = 5
"""How far a finding may be from a label that marks a statement and names no function."""

_OUTSIDE = "in no case that is being scored"
_MINOR = "a Slither result of too low an impact to claim a bug"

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
        rules = _Rules(task)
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
        outside = sum(match.reason == _OUTSIDE for match in ignored)
        unclassed = sum(not rules.class_of(task.findings[index]) for index in fits)
        metrics |= {
            "fp_per_case": ratio(metrics["fp"], len(rules.cases)),
            "twin_fpr": ratio(len(twins) - metrics["tn"], len(twins)),
            "duplicates": sum(match.outcome == "duplicate" for match in matches),
            "findings_outside": outside,
            "findings_without_class": unclassed,
        }
        notes = {
            f"{outside} finding(s) lie outside the scored cases and do not count.": outside,
            f"{len(ignored) - outside} low-impact Slither result(s) do not count.": len(ignored) - outside,
            f"{unclassed} finding(s) name no class of contract bug.": unclassed,
        }
        return Scored(
            matches=matches + ignored,
            metrics=metrics,
            by_category=breakdown(matches, "category", negatives=bool(twins)),
            by_severity=breakdown(matches, "severity", negatives=bool(twins)),
            notes=[note for note, applies in notes.items() if applies],
        )


class _Rules:
    """What counts, and what fits, for one policy and one kind of labels."""

    def __init__(self, task: Task) -> None:
        self.places = Places(task)
        self.cases: dict[str | None, list[Label]] = defaultdict(list)
        for label in task.truth.labels:
            self.cases[label.case_id].append(label)
        self._in_scope = {label.label_id for label in task.truth.labels}
        self._as_litmus = task.policy == "litmus"
        self._canonical: Callable[[str | None], str] = litmus_alias if self._as_litmus else litmus_class
        self._minor = {"low", "info"}
        if task.truth.kind == "smartbugs":
            # Slither rates whole DASP classes, such as time manipulation, as Low.
            self._canonical, self._minor = dasp_class, {"info"}

    def class_of(self, finding: Finding) -> str:
        if finding.tool == "slither" and finding.rule_id and not finding.vuln_class:
            return self._canonical(class_of_rule(finding.rule_id))
        return self._canonical(finding.vuln_class)

    def why_ignored(self, finding: Finding) -> str | None:
        if finding.case_id:
            return None if finding.case_id in self.cases else _OUTSIDE
        if not (here := self.labels_at(finding)):
            return _OUTSIDE
        if finding.tool != "slither":
            return None
        if self._as_litmus and all(_differ(label.contract, finding.contract) for label in here):
            return _OUTSIDE
        return _MINOR if finding.severity in self._minor else None

    def fitting(self, finding: Finding) -> list[Label]:
        if self._as_litmus:
            return [
                label
                for label in self.labels_at(finding)
                if not _differ(self.class_of(finding), label.category)
                and not _differ(finding.contract, label.contract)
                and not _differ(finding.function, label.function)
            ]
        return [label for label in self.of_its_class(finding) if _is_at(finding, label)]

    def labels_at(self, finding: Finding) -> list[Label]:
        return [label for label in self.places.labels_at(finding) if label.label_id in self._in_scope]

    def of_its_class(self, finding: Finding) -> list[Label]:
        named = self.class_of(finding)
        return [
            label
            for label in self.labels_at(finding)
            if not label.category or self._canonical(label.category) == named
        ]


def _differ(one: str | None, other: str | None) -> bool:
    """What either side leaves out is no difference."""
    return bool(one and other and one.lower() != other.lower())


def _is_at(finding: Finding, label: Label) -> bool:
    """A finding has one place: its function, else its first line. A wide range or a hedge gains nothing."""
    # Another contract in the file may have a function of the same name.
    elsewhere = _differ(finding.contract, label.contract)
    if label.function and finding.function and not (elsewhere and label.line):
        return _bare(finding.function) == _bare(label.function)
    if label.line and label.end_line:
        slack = 0 if label.function else NEAR_LINES
        return finding.line is not None and label.line - slack <= finding.line <= label.end_line + slack
    return not (label.function or elsewhere)


def _bare(function: str) -> str:
    """`Vault.deposit(uint256)` is `deposit`."""
    return re.sub(r"^\w+(\.|::)|\(.*", "", function.strip()).strip().lower()


def _first_come(fits: Fits) -> dict[str, int]:
    found: dict[str, int] = {}
    for index, labels in fits.items():
        if real := [label for label in labels if label.vulnerable]:
            found.setdefault(real[0].label_id, index)
    return found


def _most_pairs(fits: Fits) -> dict[str, int]:
    """A maximum one-to-one matching. Findings enter by what they fit, so their order cannot matter."""
    wanted = {index: sorted(label.label_id for label in fits[index] if label.vulnerable) for index in fits}
    found: dict[str, int] = {}

    def place(index: int, tried: set[str]) -> bool:
        for label_id in wanted[index]:
            if label_id not in tried:
                tried.add(label_id)
                if label_id not in found or place(found[label_id], tried):
                    found[label_id] = index
                    return True
        return False

    for index in sorted(wanted, key=wanted.__getitem__):
        place(index, set())
    return found


def _explain(task: Task, rules: _Rules, fits: Fits, found: Mapping[str, int]) -> list[Match]:
    matches = [
        _on_label("TP", label, found[label.label_id], "a finding names its place and class")
        if label.label_id in found
        else _on_label("FN", label, None, "no finding names its place and class")
        for label in task.truth.labels
        if label.vulnerable
    ]
    credited = set(found.values())
    for index, labels in fits.items():
        if index in credited:
            continue
        if real := [label for label in labels if label.vulnerable]:
            matches.append(_on_label("duplicate", real[0], index, "the bug is already found"))
        elif labels:
            matches.append(_on_label("FP", labels[0], index, "the bug that it names is fixed here"))
        else:
            matches.append(_stray(rules, index, task.findings[index]))
    flagged = {match.label_id for match in matches}
    return matches + [
        _on_label("TN", label, None, "safe code, not flagged")
        for label in task.truth.labels
        if label.label_id not in flagged
    ]


def _on_label(outcome: MatchOutcome, label: Label, index: int | None, reason: str) -> Match:
    return Match(
        outcome=outcome,
        label_id=label.label_id,
        finding_index=index,
        case_id=label.case_id,
        category=label.category,
        severity=label.severity,
        reason=reason,
    )


def _stray(rules: _Rules, index: int, finding: Finding) -> Match:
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
