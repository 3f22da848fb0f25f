"""Each false positive and miss, with its code, its findings and the model's replies."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from vulnbench_dagster.core.findings import Finding, Unit
from vulnbench_dagster.core.labels import Label
from vulnbench_dagster.core.scorecard import Match
from vulnbench_dagster.reports.page.code import Code, Listing
from vulnbench_dagster.reports.stored import Stored
from vulnbench_dagster.stats.items import SAME_PLACE_LINES, as_counted
from vulnbench_dagster.store.loading import load_labels
from vulnbench_dagster.store.query import query

KINDS = {"FP": "False positives", "FN": "Misses"}
_MOST_FINDINGS = 5
_REPLIES = """
    SELECT used.unit, coalesce(call.reply, call.error, '')
    FROM evaluation_calls used JOIN model_calls call USING (call_id)
    WHERE used.evaluation_id = ? ORDER BY call.called_at
"""


@dataclass(frozen=True)
class Mistake:
    match: Match
    label: Label | None
    place: str
    findings: list[Finding]
    """The false alarm. For a miss, what was said at its place and did not count."""
    listing: Listing | None
    replies: list[str]
    trouble: Unit | None


def wrong(result: Stored, kind: str) -> list[Match]:
    matches = as_counted(result.matches, result.scorecard.family)
    return sorted((each for each in matches if each.outcome == kind), key=lambda each: each.category or "")


def fair_share(results: Sequence[Stored], most: int) -> int:
    """How long each list may be, for all together to hold at most `most` mistakes."""
    sizes = [len(wrong(each, kind)) for each in results for kind in KINDS]
    lengths = range(1, max(sizes, default=0) + 1)
    return bisect_right(lengths, most, key=lambda length: sum(min(size, length) for size in sizes))


class Mistakes:
    """Those of one evaluation."""

    def __init__(self, result: Stored, code: Code, most: int) -> None:
        self.result = result
        self.caveat = code.caveat(result.evaluation)
        self._code = code
        labels = load_labels(result.workspace, result.evaluation.target, result.scorecard.label_hash)
        self._labels = {label.label_id: label for label in labels}
        self._findings = result.outcome.findings
        self._files = code.files_of(each.file for each in self._findings if each.file)
        self._troubles = {unit.unit: unit for unit in result.outcome.units if unit.status != "ok"}
        self._in_file = defaultdict(list)
        for index, finding in enumerate(self._findings):
            self._in_file[self._file_of(finding)].append(index)
        self._on_label = defaultdict(list)
        for match in result.matches:
            if match.finding_index is not None:
                self._on_label[match.label_id].append(match.finding_index)
        self._replies = defaultdict(list)
        if result.evaluation.n_calls:
            for unit, reply in query(result.workspace, _REPLIES, [result.evaluation.evaluation_id]).rows:
                self._replies[unit].append(reply)

        found = {kind: wrong(result, kind) for kind in KINDS}
        self.counts = {kind: len(matches) for kind, matches in found.items()}
        self.shown = {kind: list(map(self._explain, matches[:most])) for kind, matches in found.items()}

    def _file_of(self, finding: Finding) -> str | None:
        return self._files.get(finding.file or "", finding.file)

    def _explain(self, match: Match) -> Mistake:
        label = self._labels.get(match.label_id or "")
        file = (self._code.file_of_label(label.label_id) or label.file) if label else None
        spot: Finding | Label
        if match.outcome == "FP" and match.finding_index is not None:
            spot = self._findings[match.finding_index]
            findings, file = [spot], self._file_of(spot) or file
        else:
            spot = label or Finding()
            findings = self._near(label, file) if label else []
        units = dict.fromkeys(filter(None, [*(each.unit for each in findings), file]))
        where = f"{file}:{spot.line}" if file and spot.line else file
        return Mistake(
            match,
            label,
            " ".join(filter(None, [where, spot.method, spot.url, spot.contract, spot.function])),
            findings,
            self._code.listing(file, spot.line, spot.end_line) if file else None,
            [reply for unit in units for reply in self._replies[unit]],
            next((self._troubles[unit] for unit in units if unit in self._troubles), None),
        )

    def _near(self, label: Label, file: str | None) -> list[Finding]:
        def is_near(line: int | None) -> bool:
            if not (line and label.line):
                return True
            return label.line - SAME_PLACE_LINES <= line <= (label.end_line or label.line) + SAME_PLACE_LINES

        nearby = [index for index in self._in_file[file] if file and is_near(self._findings[index].line)]
        indices = dict.fromkeys([*self._on_label[label.label_id], *nearby])
        return [self._findings[index] for index in indices][:_MOST_FINDINGS]
