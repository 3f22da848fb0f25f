"""The data behind the page's list of mistakes, which its script filters, sorts and sets side by side."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import chain, zip_longest
from typing import Any

from vulnbench_dagster.core.findings import Finding
from vulnbench_dagster.reports import figures
from vulnbench_dagster.reports.contenders import Contender
from vulnbench_dagster.reports.grouping import contenders_of
from vulnbench_dagster.reports.page.code import Code, Listing
from vulnbench_dagster.reports.page.contents import Report
from vulnbench_dagster.reports.page.fixes import pair_parts
from vulnbench_dagster.reports.page.mistakes import Explanation, Mistake, Mistakes, replies_of
from vulnbench_dagster.reports.standings import Standings
from vulnbench_dagster.reports.stored import Stored

_LONGEST_TEXT = 4000


class _Shared:
    """Many detectors miss the same bug, so each text and listing is held once and named by its number."""

    def __init__(self) -> None:
        self.numbers: dict[Hashable, int] = {}

    def __call__(self, value: Hashable) -> int:
        return self.numbers.setdefault(value, len(self.numbers))


@dataclass(frozen=True)
class _Made:
    """One detector's mistakes on one target. Each is listed once, with the number of repeats that made it."""

    detector: str
    repeats: list[Mistakes]
    found: list[tuple[Mistakes, Mistake, int]]


class Explorer:
    def __init__(self, report: Report, most: int) -> None:
        """At most `most` mistakes get their code, findings and replies. With 0, none is even listed."""
        self._report, self._most, self._shared = report, most, _Shared()
        self._replies: dict[tuple[str, str], list[str]] = {}
        self._everyone = [each for each in contenders_of(report.results) if each.scored]
        self._names = {result: each.name for each in self._everyone for result in each.all_results}

    def name_of(self, contender: Contender | None) -> str | None:
        """A name that tells it from the others of the whole page, and not only of its table."""
        return self._names.get(contender.all_results[0]) if contender and self._most else None

    def data(self) -> dict[str, Any] | None:
        code = cache(partial(Code, self._report.workspace))
        made = [
            _merged(each.name, [Mistakes(result, code(target)) for result in repeats])
            for each in (self._everyone if self._most else ())
            for target, repeats in each.scored.items()
        ]
        if not made:
            return None
        explained = _fair_share([len(each.found) for each in made], self._most)
        tables = [table for each in self._report.sections for table in (each.standings, *each.members)]
        told = [[source.explain(mistake) for source, mistake, _ in each.found[:explained]] for each in made]
        self._replies = replies_of(self._report.workspace, chain.from_iterable(told))
        runs = list(map(self._run, made, told))
        return {
            "runs": runs,
            "tables": {table.board.title: self._table(table) for table in tables},
            "shared": list(self._shared.numbers),
        }

    def _table(self, table: Standings) -> dict[str, Any]:
        board = table.board
        return {
            "targets": [each.title for each in board.members or [board]],
            "rows": {
                name: {
                    "Rank": row.rank or "none",
                    figures.metric(board.headline): figures.ratio(row.score),
                    "Finished": figures.share(row.contender.coverage),
                    **row.cells,
                }
                for row in table.rows
                if row.contender and (name := self.name_of(row.contender))
            },
        }

    def _run(self, made: _Made, explanations: list[Explanation]) -> dict[str, Any]:
        first = made.repeats[0]
        evaluation = first.result.evaluation
        blinded = evaluation.variant_json.get("blind") and "The detector saw this code blinded."
        return {
            "detector": made.detector,
            "target": evaluation.target,
            "repeats": len(made.repeats),
            "note": " ".join(filter(None, [first.result.stale, first.caveat, blinded])),
            "footing": self._shared(first.result.footing[1:]),
            "sample": sorted(_labels_of(first.result)) if evaluation.is_sample else None,
            "scope": evaluation.scope,
            "unfinished": sorted({name for each in made.repeats for name in each.result.unfinished.labels}),
            "mistakes": [
                [
                    mistake.match.outcome,
                    times,
                    mistake.line,
                    *map(
                        self._shared,
                        (mistake.file, mistake.cwe, mistake.match.label_id, mistake.match.category),
                    ),
                    told and self._details(source.result, mistake, told),
                ]
                for (source, mistake, times), told in zip_longest(made.found, explanations)
            ],
        }

    def _details(self, result: Stored, mistake: Mistake, told: Explanation) -> list[int]:
        """Each part is a kind, a heading and a body."""
        label = mistake.label
        parts: list[tuple[str, str, Hashable]] = [("line", "Why it counts", mistake.match.reason)]
        if label and result.scorecard.family == "pairs":
            parts = pair_parts(result, label)
        elif label and (words := _joined([label.title, label.description])):
            parts.append(("quote", "Label", words))
        if told.trouble:
            parts.append(("line", f"Its unit ended {told.trouble.status}", told.trouble.reason or ""))
        parts += [
            ("quote", _heading(each), _joined([each.title, each.message, each.evidence]))
            for each in told.findings
        ] or [("line", "Finding", "none at this place")]
        if told.listing:
            parts.append(("code", told.place, _listed(told.listing)))
        elif told.place:
            parts.append(("line", "Place", told.place))
        parts += [
            ("reply", "The model's reply", reply) for each in told.asked for reply in self._replies[each]
        ]
        if told.was_opened:
            parts.append(("line", "Did an agent open the file?", told.was_opened))
        parts += [
            ("fold", f"Transcript of the agent of {unit}", text) for unit, text in told.transcripts.items()
        ]
        return list(map(self._shared, parts))


def _merged(detector: str, repeats: list[Mistakes]) -> _Made:
    same = defaultdict(list)
    for source in repeats:
        seen: dict[Hashable, int] = defaultdict(int)
        for each in source.found:
            key = each.match.outcome, each.match.label_id or (each.file, each.line, each.cwe)
            seen[key] += 1
            same[key, seen[key]].append((source, each))
    return _Made(detector, repeats, [(*group[0], len(group)) for group in same.values()])


def _fair_share(sizes: Sequence[int], most: int) -> int:
    """How long each list may be, for all together to hold at most `most`."""
    lengths = range(1, max(sizes, default=0) + 1)
    return bisect_right(lengths, most, key=lambda length: sum(min(size, length) for size in sizes))


def _labels_of(result: Stored) -> set[str]:
    return {each.label_id for each in result.matches if each.label_id}


def _joined(texts: Iterable[str | None]) -> str:
    return "\n".join(dict.fromkeys(filter(None, texts)))[:_LONGEST_TEXT]


def _heading(finding: Finding) -> str:
    facts = [
        "Finding" if finding.is_alarm else "Rejected finding",
        finding.cwe and f"CWE-{finding.cwe}",
        finding.vuln_class,
        finding.rule_id,
        finding.line and f"line {finding.line}",
        finding.parameter,
        finding.severity,
        finding.confidence and f"confidence {finding.confidence:g}",
    ]
    return " · ".join(str(each) for each in facts if each)


def _listed(listing: Listing) -> tuple[int, int, int, str]:
    return listing.first, listing.marked.start, listing.marked.stop, "\n".join(listing.lines)
