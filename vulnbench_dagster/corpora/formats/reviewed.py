"""The verdicts that `vulnbench review` writes."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from vulnbench_dagster.core.errors import BadInput
from vulnbench_dagster.core.labels import GroundTruth
from vulnbench_dagster.core.targets import Target
from vulnbench_dagster.corpora.anchors import Code
from vulnbench_dagster.corpora.base import LabelFormat, LabelSource
from vulnbench_dagster.corpora.verdicts import HEADING, labels_of, read_verdicts, split_by_code


class Verdicts(LabelFormat):
    name = "verdicts"
    grows = True

    def recognises(self, labels: LabelSource) -> bool:
        return labels.path.suffix.lower() == ".jsonl" and HEADING in labels.document.text[:100]

    def read(self, labels: LabelSource, target: Target) -> GroundTruth:
        if target.only:
            raise BadInput(f"{labels.path} labels one app, so --only has nothing to pick.")
        code = Code(target.source) if target.source else None
        found = labels_of(split_by_code(read_verdicts(labels.path), code)[0])
        return GroundTruth(
            kind=self.name,
            family="reviewed",
            labels=tuple(found),
            model_labelled=any(label.details["model_labelled"] for label in found),
        )

    def select(self, truth: GroundTruth, files: Sequence[str]) -> list[str]:
        return super().select(replace(truth, labels=()), files)

    def place(self, truth: GroundTruth, files: Sequence[str]) -> dict[str, str]:
        """Every label, also one in a file that is not listed: a sample must leave it out."""
        return {label.label_id: label.file or label.url or "" for label in truth.labels}

    def check(self, truth: GroundTruth, root: Path, files: Sequence[str], placed: Mapping[str, str]) -> None:
        """A verdict whose code has changed is no label, and returns to the queue."""
