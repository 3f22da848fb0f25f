"""Sets what findings claim against the verdicts that have been given. The review queue is what is left."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from vulnbench_dagster.core.claims import ENDPOINT, Spot
from vulnbench_dagster.core.findings import Finding
from vulnbench_dagster.core.fingerprint import fingerprint
from vulnbench_dagster.core.labels import Label
from vulnbench_dagster.places.paths import normalise
from vulnbench_dagster.places.roots import line_up
from vulnbench_dagster.places.routes import segments
from vulnbench_dagster.scoring.located_places import NEAR_LINES
from vulnbench_dagster.scoring.metrics import ratio


def spots_of(findings: Sequence[Finding], files: Iterable[str]) -> dict[Spot, list[int]]:
    """The index of each alarm, by what it claims. `files` are those of the source."""
    known = line_up((each.file for each in findings if each.file), files)
    spots = defaultdict(list)
    for index, each in enumerate(findings):
        if not each.is_alarm:
            continue
        kind = f"CWE-{each.cwe}" if each.cwe else each.vuln_class or each.rule_id or each.title or "no class"
        if each.file:
            spot = Spot(known.get(each.file) or normalise(each.file), each.line or 0, kind)
        elif each.url:
            parts = ((each.method or "").upper(), "/" + "/".join(segments(each.url)), each.parameter)
            spot = Spot(ENDPOINT + " ".join(filter(None, parts)), 0, kind)
        else:
            spot = Spot(
                each.location or each.title or f"no place {fingerprint(each.message, length=6)}", 0, kind
            )
        spots[spot].append(index)
    return dict(sorted(spots.items()))


def is_near(one: Spot, other: Spot) -> bool:
    same = (one.place, one.kind, bool(one.line)) == (other.place, other.kind, bool(other.line))
    return same and abs(one.line - other.line) <= NEAR_LINES


def decided(spots: Iterable[Spot], labels: Iterable[Label]) -> dict[Spot, Label]:
    """The label that settles each of one evaluation's spots.

    A verdict on that very spot comes first, so that a claim which was found false never takes the real
    bug beside it. A spot with none takes the nearest label that this evaluation has not taken.
    """
    exact: dict[Spot, Label] = {}
    by_place = defaultdict(list)
    for label in labels:
        exact |= dict.fromkeys(label.details["spots"], label)
        for spot in (label.details["bug"], *label.details["spots"]):
            by_place[spot.place].append((spot, label))
    spots = list(spots)
    found = {spot: exact[spot] for spot in spots if spot in exact}
    taken = {label.label_id for label in found.values()}
    offers = [
        (abs(spot.line - known.line), spot, label)
        for spot in spots
        for known, label in by_place[spot.place]
        if is_near(spot, known) and spot not in label.details["apart"]
    ]
    for _, spot, label in sorted(offers, key=lambda offer: (*offer[:2], offer[2].label_id)):
        if spot not in found and label.label_id not in taken:
            found[spot] = label
            taken.add(label.label_id)
    return found


def f1_bounds(tp: float, fp: float, fn: float, own: float, others: float = 0) -> list[float | None]:
    """The least and the most that F1 can become, once its `own` open claims and the `others` are decided."""
    return [_f1(tp, fp + own + fn + others), _f1(tp + own, fp + fn)]


def _f1(right: float, wrong: float) -> float | None:
    return ratio(2 * right, 2 * right + wrong)
