"""The cases that a run left unfinished, on which no claim about it may rest."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from vulnbench_dagster.core.findings import Unit
from vulnbench_dagster.core.labels import Label
from vulnbench_dagster.core.scorecard import Match
from vulnbench_dagster.places.paths import stem
from vulnbench_dagster.places.roots import line_up
from vulnbench_dagster.places.routes import is_route


@dataclass(frozen=True)
class Unfinished:
    labels: frozenset[str] = frozenset()
    units: frozenset[str] = frozenset()
    unplaced: float = 0.0
    """The share of units that went wrong with no way to say which labels they held."""


def unfinished_of(units: Sequence[Unit], labels: Sequence[Label], matches: Sequence[Match]) -> Unfinished:
    bad = {unit.unit for unit in units if unit.status != "ok"}
    files = line_up((label.file for label in labels if label.file), (unit.unit for unit in units))
    by_name = {stem(unit): unit for unit in bad}
    pages = [unit for unit in bad if unit.startswith("/") or "://" in unit]

    def lost_in(label: Label) -> str | None:
        if label.file in files:
            return files[label.file] if files[label.file] in bad else None
        named = by_name.get(label.label_id) or by_name.get(stem(label.case_id or ""))
        return named or next((page for page in pages if label.url and is_route(page, label.url)), None)

    lost = {label.label_id: unit for label in labels if (unit := lost_in(label))}
    # A file that holds no label loses none, unless labels name no places at all, as those of an audit.
    have_places = all(label.file or label.url or label.label_id == label.case_id for label in labels)
    harmless = {unit for unit in bad if have_places and (PurePosixPath(unit).suffix or unit in pages)}
    unjudged = {match.label_id for match in matches if match.outcome == "unjudged" and match.label_id}
    unplaced = bad - harmless - set(lost.values())
    return Unfinished(frozenset(lost.keys() | unjudged), frozenset(bad), len(unplaced) / (len(units) or 1))
