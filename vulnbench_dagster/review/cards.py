"""The parts of a card: what a person, a spreadsheet and a model are shown of a claim."""

import re
from collections.abc import Collection, Iterable, Sequence

from vulnbench_dagster.analysis.cwe_catalog import catalog
from vulnbench_dagster.core.claims import Spot
from vulnbench_dagster.core.findings import Finding
from vulnbench_dagster.corpora.verdicts import Verdict
from vulnbench_dagster.plumbing.printable import printable
from vulnbench_dagster.scoring.located_places import NEAR_LINES

CONTEXT_LINES = 30
_LONGEST_LINE = 500


def heading(spot: Spot) -> str:
    weakness = catalog().get(spot.cwe or 0)
    what = f"{spot.kind} {weakness.name}" if weakness else spot.kind
    return printable(f"{spot.place}{f':{spot.line}' * bool(spot.line)} · {what}")


def words(findings: Sequence[Finding], detectors: Iterable[str] = ()) -> list[str]:
    """In the order of their text, and without a name or a rule that would tell whose they are."""
    names = {*detectors, *(name for each in findings for name in (each.tool, each.rule_id) if name)}
    pattern = "|".join(map(re.escape, sorted(names, key=len, reverse=True))) or "(?!)"
    telling = re.compile(rf"(?<![^\W_])(?:{pattern})(?![^\W_])", re.IGNORECASE)

    def text(each: Finding) -> str:
        title = None if each.title == each.rule_id or (each.title or "") in each.message else each.title
        said = telling.sub("[…]", ": ".join(filter(None, [title, each.message])) or "(no words)")
        return printable(f"Line {each.line}: {said}" if each.line else said)

    return sorted(set(map(text, findings)))


def excerpt(lines: Sequence[str], marked: Collection[int]) -> list[tuple[int, str, bool]]:
    numbers = {n for line in marked for n in range(line - CONTEXT_LINES, line + CONTEXT_LINES + 1)}
    shown = sorted(numbers.intersection(range(1, len(lines) + 1)))
    return [(n, printable(lines[n - 1][:_LONGEST_LINE]), n in marked) for n in shown]


def remark(verdict: Verdict, holds: bool) -> str:
    who = f"The model {verdict.by} suggested" if verdict.model_labelled else f"{verdict.by} decided"
    said = f"{who} on {verdict.at:%Y-%m-%d}: {verdict.verdict}. {verdict.note}".strip()
    return printable(said if holds else f"The code has changed since. {said}")


def nearest_bug(spot: Spot, real: Iterable[Spot]) -> tuple[int, int] | None:
    near = [
        (abs(each.line - spot.line), each.line, each.cwe)
        for each in real
        if each.place == spot.place and each != spot and each.line and each.cwe
    ]
    return min(near)[1:] if near and min(near)[0] <= NEAR_LINES else None
