"""Real fixes: a detector should flag a bug's place before the fix, and clear it after."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from vulnbench_dagster.analysis.related_cwes import related
from vulnbench_dagster.core.errors import BadInput
from vulnbench_dagster.core.findings import Finding
from vulnbench_dagster.core.labels import Label
from vulnbench_dagster.core.pairs import SIDES
from vulnbench_dagster.core.scorecard import Match
from vulnbench_dagster.importers.base import WHOLE_RUN
from vulnbench_dagster.places.paths import normalise
from vulnbench_dagster.scoring.base import Family, Scored, Task, match_on
from vulnbench_dagster.scoring.located_places import NEAR_LINES
from vulnbench_dagster.scoring.metrics import breakdown, metrics_of, ratio
from vulnbench_dagster.stats.intervals import FEWEST_CLUSTERS

_IN_SIDE = re.compile(rf"([^/]+@[0-9a-f]{{8}}/(?:{'|'.join(SIDES)}))/(.+)")


@dataclass(frozen=True)
class _Alarm:
    index: int
    finding: Finding
    path: str
    """Within its side."""

    @property
    def rule(self) -> str:
        """A model has no rules, so its CWE stands for one."""
        return self.finding.rule_id or f"CWE-{self.finding.cwe}"


class Pairs(Family):
    name = "pairs"
    policies = ("related", "strict", "ossf", "iris")
    headline = "youden_j"

    def check_report(self, task: Task) -> None:
        if task.findings and not any(_split(finding.file)[0] for finding in task.findings):
            raise BadInput(
                "No finding names a side of a pair, as the labels do: "
                f"{task.truth.labels[0].file}. A tool in resources/tools.toml is run on each side."
            )

    def score(self, task: Task) -> Scored:
        alarms: dict[str, list[_Alarm]] = defaultdict(list)
        for index, finding in task.alarms():
            side, path = _split(finding.file)
            alarms[side].append(_Alarm(index, finding, path))
        pairs = _pairs(task.truth.labels)
        by_repository = len({old.details["repository"] for old, _ in pairs}) >= FEWEST_CLUSTERS
        matches: list[Match] = []
        used: set[int] = set()
        both_right = elsewhere = near = 0
        for old, new in pairs:
            before, after = (alarms[_split(label.file)[0]] for label in (old, new))
            found = _hits(old, before, task.policy)
            left = _unfixed(found, before, after) if task.policy == "ossf" else _hits(new, after, task.policy)
            # Statistics resample whole cases, so the two sides of a pair always stay together.
            case = old.details["repository"] if by_repository else old.case_id
            verdicts = [_verdict(old, found), _verdict(new, left)]
            if found and not left and _is_unfinished(new, task.unfinished):
                # Or a detector that flags everything would gain from each failure on a fixed side.
                verdicts[1] = match_on("FP", new, None, "flagged before the fix, and not finished after it")
            matches += [replace(each, case_id=case) for each in verdicts]
            used |= {alarm.index for alarm in (*found, *left)}
            both_right += [each.outcome for each in verdicts] == ["TP", "TN"]
            near += any(_is_at(_places(old), alarm.path, alarm.finding.line, NEAR_LINES) for alarm in before)
            elsewhere += sum(alarm.index not in used for alarm in (*before, *after))
        taken = {match.finding_index for match in matches}
        matches += [_aside(index, index in used) for index, _ in task.alarms() if index not in taken]
        metrics = metrics_of(matches) | {
            "pairs": len(pairs),
            "both_right": ratio(both_right, len(pairs)),
            "flagged_near": near,
            "findings_elsewhere": elsewhere,
        }
        derived = sum(old.details["derived"] for old, _ in pairs)
        unnamed = sum(not old.cwes for old, _ in pairs)
        notes = {
            f"{both_right} of {len(pairs)} pair(s) are right on both sides.": True,
            f"{elsewhere} other alarm(s) count neither way, since real code has other bugs.": elsewhere,
            f"The labels of {derived} pair(s) are derived from the fix's diff.": derived,
            f"{unnamed} pair(s) name no CWE, so any CWE fits them.": unnamed,
        }
        return Scored(
            matches=matches,
            metrics=metrics | ({"fixes_recognised": both_right} if task.policy == "ossf" else {}),
            by_category=breakdown(matches, "category"),
            notes=[note for note, applies in notes.items() if applies],
        )


def _split(file: str | None) -> tuple[str, str]:
    """The side's folder, and the path within it."""
    found = _IN_SIDE.search(normalise(file or ""))
    return (found[1], found[2]) if found else ("", normalise(file or ""))


def _pairs(labels: Sequence[Label]) -> list[tuple[Label, Label]]:
    """Those with both sides in scope."""
    fixed = {label.case_id: label for label in labels if not label.vulnerable}
    return [(label, fixed[label.case_id]) for label in labels if label.vulnerable and label.case_id in fixed]


def _places(label: Label) -> list[dict[str, Any]]:
    return [{"file": label.file, "line": label.line, "end_line": label.end_line}, *label.details["also_at"]]


def _is_unfinished(label: Label, units: Collection[str]) -> bool:
    whole_side = f"{_split(label.file)[0]}/{WHOLE_RUN}"
    return whole_side in units or any(place["file"] in units for place in _places(label))


def _is_at(places: Sequence[dict[str, Any]], path: str, line: int | None, within: int = 0) -> bool:
    return line is not None and any(
        place["line"] - within <= line <= place["end_line"] + within and _split(place["file"])[1] == path
        for place in places
    )


def _hits(label: Label, alarms: Sequence[_Alarm], policy: str) -> list[_Alarm]:
    places = _places(label)
    if policy == "ossf":
        return [alarm for alarm in alarms if _is_at(places, alarm.path, alarm.finding.line)]
    if policy == "iris":
        methods = label.details["methods"]
        return [alarm for alarm in alarms if any(_is_at(methods, *step) for step in _steps(alarm))]
    accepted = {each for cwe in label.cwes for each in (related(cwe) if policy == "related" else (cwe,))}
    return [
        alarm
        for alarm in alarms
        if (alarm.finding.cwe in accepted or (alarm.finding.cwe and not accepted))
        and _is_at(places, alarm.path, alarm.finding.line, NEAR_LINES)
    ]


def _steps(alarm: _Alarm) -> Iterator[tuple[str, int | None]]:
    yield alarm.path, alarm.finding.line
    yield from ((_split(file)[1], line) for file, line in alarm.finding.steps)


def _unfixed(found: Sequence[_Alarm], before: Sequence[_Alarm], after: Sequence[_Alarm]) -> list[_Alarm]:
    """OpenSSF takes a fix as recognised when a rule that hit has fewer alerts in the whole fixed tree."""
    rules = {alarm.rule for alarm in found}
    old, new = (Counter(alarm.rule for alarm in side) for side in (before, after))
    if any(new[rule] < old[rule] for rule in rules):
        return []
    return [alarm for alarm in after if alarm.rule in rules]


def _verdict(label: Label, hits: Sequence[_Alarm]) -> Match:
    if not hits:
        if label.vulnerable:
            return match_on("FN", label, None, "not flagged before the fix")
        return match_on("TN", label, None, "clear after the fix")
    nearest = min(
        hits, key=lambda hit: (abs((hit.finding.line or 0) - (label.line or 0)), hit.path, hit.rule)
    )
    if label.vulnerable:
        return match_on("TP", label, nearest.index, "flagged before the fix")
    return match_on("FP", label, nearest.index, "still flagged after the fix")


def _aside(index: int, is_hit: bool) -> Match:
    if is_hit:
        return Match(outcome="duplicate", finding_index=index, reason="another finding flags the same side")
    return Match(outcome="ignored", finding_index=index, reason="not about a pair's bug")
