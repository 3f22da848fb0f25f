"""Finds the case and contract that a finding is about."""

from collections import defaultdict
from collections.abc import Sequence

from vulnbench_dagster.core.findings import Finding
from vulnbench_dagster.core.labels import Label
from vulnbench_dagster.places.paths import PathIndex
from vulnbench_dagster.places.roots import line_up
from vulnbench_dagster.scoring.base import Task


class Places:
    """Knows the labels that are out of scope too, so that their findings never land on a namesake."""

    def __init__(self, task: Task) -> None:
        labels: Sequence[Label] = task.truth.details.get("every_label") or task.truth.labels
        source = PathIndex(task.files)
        self._by_case: dict[str | None, list[Label]] = defaultdict(list)
        self._by_file: dict[str, list[Label]] = defaultdict(list)
        self._by_contract: dict[str, list[Label]] = defaultdict(list)
        for label in labels:
            self._by_case[label.case_id].append(label)
            if label.file:
                self._by_file[source.resolve(label.file) or label.file].append(label)
            if label.contract:
                self._by_contract[label.contract.lower()].append(label)
        reported = (finding.file for finding in task.findings if finding.file)
        self._files = line_up(reported, [*task.files, *self._by_file])

    def knows(self, finding: Finding) -> bool:
        return finding.file in self._files or self.case_of(finding) in self._by_case

    def case_of(self, finding: Finding) -> str | None:
        if finding.case_id:
            return finding.case_id
        return min((label.case_id or "" for label in self.labels_at(finding)), default=None)

    def labels_at(self, finding: Finding) -> list[Label]:
        """The labels of the one file or contract that a finding is in. Its file outranks its contract."""
        contract = (finding.contract or "").strip().lower()
        if in_file := self._by_file.get(self._files.get(finding.file or "", "")):
            named = [label for label in in_file if (label.contract or "").lower() == contract]
            labels = named or in_file
        elif contract in self._by_contract:
            # A contract of that name in some other file is not the labelled one.
            labels = [label for label in self._by_contract[contract] if not (finding.file and label.file)]
        else:
            labels = []
        if finding.case_id:
            return [label for label in labels if label.case_id == finding.case_id]
        return labels
