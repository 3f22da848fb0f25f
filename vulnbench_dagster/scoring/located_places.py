"""Finds the labels that lie where a finding points: near a line of a file, or at an endpoint."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from vulnbench_dagster.core.findings import Finding
from vulnbench_dagster.core.labels import Label
from vulnbench_dagster.places.paths import PathIndex, normalise
from vulnbench_dagster.places.roots import line_up
from vulnbench_dagster.places.routes import is_route
from vulnbench_dagster.scoring.base import Task

NEAR_LINES = 10


@dataclass(frozen=True, slots=True)
class _Span:
    label: Label
    file: str
    first: int | None
    last: int | None

    def distance(self, line: int | None) -> int:
        """In lines. A label on a whole file, or a finding with no line, is as far as a match can be."""
        if line is None or self.first is None:
            return NEAR_LINES
        return max(self.first - line, line - (self.last or self.first), 0)


class Places:
    def __init__(self, task: Task, *, lineless_fits: bool = False) -> None:
        """With `lineless_fits`, a finding that gives no line is near every label in its file."""
        self._lineless_fits = lineless_fits
        spans = [span for label in task.truth.labels for span in _spans(label)]
        labelled = {span.file for span in spans}
        self._in_source = {file: path for path, file in line_up(task.files, labelled).items()}
        if not self._in_source:
            source = PathIndex(task.files)
            self._in_source = {file: path for file in labelled if (path := source.resolve(file))}
        self._by_file: dict[str, list[_Span]] = defaultdict(list)
        for span in spans:
            self._by_file[self._in_source.get(span.file, span.file)].append(span)
        reported = {finding.file for finding in task.findings if finding.file}
        self._known = line_up(reported, [*task.files, *self._by_file])
        self._files = {path: self._known.get(path) or normalise(path) for path in reported}
        self._endpoints = [label for label in task.truth.labels if label.url]
        self._on_route: dict[str, list[Label]] = {}

    def file_of(self, finding: Finding) -> str:
        """One spelling for each file; empty for a finding in none."""
        return self._files.get(finding.file or "", "")

    def is_labelled(self, finding: Finding) -> bool:
        """Some label is in its file or on its route."""
        return bool(self._spans_in(finding) or self._labels_on_route(finding))

    def is_in_target(self, finding: Finding) -> bool:
        return self.is_labelled(finding) or bool(self._in_source and finding.file in self._known)

    def near(self, finding: Finding) -> Iterator[tuple[int, Label]]:
        """Each label at the finding's place, with its distance. Only the first line counts, not a range."""
        line = finding.line
        for span in self._spans_in(finding):
            if line is None and span.first is not None and not self._lineless_fits:
                continue
            if (distance := span.distance(line)) <= NEAR_LINES:
                yield distance, span.label
        for label in self._labels_on_route(finding):
            same_method = not label.method or label.method.upper() == (finding.method or "").upper()
            if same_method and label.parameter in (None, finding.parameter):
                yield 0, label

    def _spans_in(self, finding: Finding) -> list[_Span]:
        return self._by_file.get(self._known.get(finding.file or "", ""), [])

    def _labels_on_route(self, finding: Finding) -> list[Label]:
        url = finding.url
        if not url:
            return []
        if url not in self._on_route:
            self._on_route[url] = [label for label in self._endpoints if is_route(url, label.url or "")]
        return self._on_route[url]


def _spans(label: Label) -> Iterator[_Span]:
    if label.file:
        yield _Span(label, normalise(label.file), label.line, label.end_line)
    for other in label.details.get("also_at", ()):
        yield _Span(label, normalise(other["file"]), other.get("line"), other.get("end_line"))
