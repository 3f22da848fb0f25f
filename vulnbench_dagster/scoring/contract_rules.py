"""Decides which findings on contracts count, and which labels each one fits."""

import re
from collections import defaultdict
from collections.abc import Callable

from vulnbench_dagster.core.contract_classes import dasp_class, litmus_alias, litmus_class
from vulnbench_dagster.core.findings import Finding
from vulnbench_dagster.core.labels import Label
from vulnbench_dagster.importers.slither import class_of_rule
from vulnbench_dagster.scoring.base import Task
from vulnbench_dagster.scoring.contract_places import Places

NEAR_LINES = 5
"""How far a finding may be from a label that marks a statement and names no function."""

OUTSIDE = "in no case that is being scored"
_MINOR = "a rule's result of too low an impact to claim a bug"


class Rules:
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
        if self._is_of_a_rule(finding) and finding.rule_id and not finding.vuln_class:
            return self._canonical(class_of_rule(finding.rule_id))
        return self._canonical(finding.vuln_class)

    def why_ignored(self, finding: Finding) -> str | None:
        if finding.case_id:
            return None if finding.case_id in self.cases else OUTSIDE
        if not (here := self.labels_at(finding)):
            return OUTSIDE
        if not self._is_of_a_rule(finding):
            return None
        if self._as_litmus and all(_differ(label.contract, finding.contract) for label in here):
            return OUTSIDE
        return _MINOR if finding.severity in self._minor else None

    def _is_of_a_rule(self, finding: Finding) -> bool:
        """Litmus has its rules for Slither alone. The default goes by the finding, whoever made it."""
        return finding.tool == "slither" if self._as_litmus else bool(finding.rule_id)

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

    def is_of_another_class(self, finding: Finding) -> bool:
        """Of one that fits no label: it names a class, and the place of a real bug."""
        here = (label for label in self.labels_at(finding) if label.vulnerable)
        return bool(self.class_of(finding)) and any(_is_at(finding, label) for label in here)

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
