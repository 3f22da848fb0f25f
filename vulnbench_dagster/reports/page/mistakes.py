"""Each false positive and miss, with its code, its findings and the model's replies."""

import json
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from vulnbench_dagster.core.findings import Finding, Unit
from vulnbench_dagster.core.labels import Label
from vulnbench_dagster.core.scorecard import Match
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.reports.page.code import Code, Listing
from vulnbench_dagster.reports.page.transcripts import Transcripts
from vulnbench_dagster.reports.stored import Stored
from vulnbench_dagster.stats.items import SAME_PLACE_LINES, as_counted
from vulnbench_dagster.store.query import query

_MOST_FINDINGS = 5
_REPLIES = """
    SELECT evaluation_id, used.unit, left(coalesce(call.reply, call.error, ''), 8000)
    FROM (SELECT unnest(from_json(?, '[{"evaluation_id": "VARCHAR", "unit": "VARCHAR"}]'), recursive := true))
    JOIN evaluation_calls used USING (evaluation_id, unit) JOIN model_calls call USING (call_id)
    ORDER BY call.called_at
"""


@dataclass(frozen=True)
class Mistake:
    match: Match
    label: Label | None
    spot: Finding | Label
    """The false alarm, or the label that was missed."""
    file: str | None

    @property
    def line(self) -> int | None:
        return self.spot.line

    @property
    def cwe(self) -> str | None:
        return f"CWE-{self.spot.cwes[0]}" if self.spot.cwes else None


@dataclass(frozen=True)
class Explanation:
    place: str
    findings: list[Finding]
    """The false alarm. For a miss, what was said at its place and did not count."""
    listing: Listing | None
    asked: list[tuple[str, str]]
    """Each evaluation and unit whose replies bear on it."""
    trouble: Unit | None
    transcripts: dict[str, str]
    """By unit. An agent's replies are in these."""
    was_opened: str | None
    """Whether an agent opened the file."""


def replies_of(workspace: Workspace, told: Iterable[Explanation]) -> dict[tuple[str, str], list[str]]:
    """By evaluation and unit, in one query."""
    replies = defaultdict(list)
    if asked := {pair for each in told for pair in each.asked}:
        wanted = json.dumps([{"evaluation_id": id, "unit": unit} for id, unit in asked])
        for id, unit, reply in query(workspace, _REPLIES, [wanted]).rows:
            replies[id, unit].append(reply)
    return replies


class Mistakes:
    """Those of one evaluation."""

    def __init__(self, result: Stored, code: Code) -> None:
        self.result = result
        self.caveat = code.caveat
        self._code = code
        self._labels = {label.label_id: label for label in result.labels}
        self._findings = result.findings
        self._files = code.files_of(each.file for each in self._findings if each.file)
        units = () if result.evaluation.status == "complete" else result.units
        self._troubles = {unit.unit: unit for unit in units if unit.status != "ok"}
        self._in_file = defaultdict(list)
        for index, finding in enumerate(self._findings):
            self._in_file[self._file_of(finding)].append(index)
        self._on_label = defaultdict(list)
        for match in result.matches:
            if match.finding_index is not None:
                self._on_label[match.label_id].append(match.finding_index)
        has_agents = "agents" in result.evaluation.trace
        self._transcripts = Transcripts(result.workspace, result.evaluation) if has_agents else None
        self._has_replies = result.evaluation.n_calls and not has_agents
        matches = as_counted(result.matches, result.scorecard.family)
        self.found = [self._placed(each) for each in matches if each.outcome in ("FP", "FN")]

    def _file_of(self, finding: Finding) -> str | None:
        return self._files.get(finding.file or "", finding.file)

    def _placed(self, match: Match) -> Mistake:
        label = self._labels.get(match.label_id or "")
        file = (self._code.file_of_label(label.label_id) or label.file) if label else None
        if match.outcome == "FP" and match.finding_index is not None:
            alarm = self._findings[match.finding_index]
            return Mistake(match, label, alarm, self._file_of(alarm) or file or alarm.url)
        return Mistake(match, label, label or Finding(), file or (label.url if label else None))

    def explain(self, mistake: Mistake) -> Explanation:
        spot, file = mistake.spot, None if mistake.file == mistake.spot.url else mistake.file
        findings = [spot] if isinstance(spot, Finding) else self._near(spot, file)
        units = dict.fromkeys(filter(None, [*(each.unit for each in findings), file]))
        where = f"{file}:{spot.line}" if file and spot.line else file
        return Explanation(
            " ".join(filter(None, [where, spot.method, spot.url, spot.contract, spot.function])),
            findings,
            self._code.listing(file, spot.line, spot.end_line) if file else None,
            [(self.result.evaluation.evaluation_id, unit) for unit in units if self._has_replies],
            next((self._troubles[unit] for unit in units if unit in self._troubles), None),
            self._transcripts.of(units) if self._transcripts else {},
            self._transcripts.was_opened(file) if self._transcripts and file else None,
        )

    def _near(self, label: Label, file: str | None) -> list[Finding]:
        def is_near(line: int | None) -> bool:
            if not (line and label.line):
                return True
            return label.line - SAME_PLACE_LINES <= line <= (label.end_line or label.line) + SAME_PLACE_LINES

        nearby = [index for index in self._in_file[file] if file and is_near(self._findings[index].line)]
        indices = dict.fromkeys([*self._on_label[label.label_id], *nearby])
        return [self._findings[index] for index in indices][:_MOST_FINDINGS]
