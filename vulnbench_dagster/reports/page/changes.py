"""What changes a score while the wiring stays the same: a new release, or blinding."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import pairwise
from typing import Any

from vulnbench_dagster.core.fingerprint import fingerprint
from vulnbench_dagster.engine.context import Context
from vulnbench_dagster.engine.score import spec_of
from vulnbench_dagster.reports.boards import Board
from vulnbench_dagster.reports.comparison import Comparison
from vulnbench_dagster.reports.contenders import Contender
from vulnbench_dagster.reports.grouping import contenders_of, setting
from vulnbench_dagster.reports.page.versions import Version, version_of
from vulnbench_dagster.reports.stored import Stored, current
from vulnbench_dagster.reports.today import as_of_today


@dataclass(frozen=True)
class Release:
    name: str
    contender: Contender
    step: Comparison | None = None
    """From the release before."""


def releases_of(context: Context, board: Board, history: Sequence[Stored]) -> dict[str, list[Release]]:
    """For each model line or tool that one wiring was measured with in several versions: those, in order."""
    footings = {each.footing for each in board.alike}
    targets, spec = {target for target, *_ in footings}, cache(partial(spec_of, context))
    lines: dict[tuple[Any, ...], dict[Version, list[Stored]]] = defaultdict(lambda: defaultdict(list))
    for each in history:
        made = each.evaluation
        if made.target in targets and each.has_score and not made.is_mock:
            version = version_of(made, spec(made.model))
            lines[made.condition, made.variant, version.line][version].append(each)
    found = {}
    for (condition, _, line), versions in sorted(lines.items()):
        if len(versions) < 2:
            continue
        series = []
        for version in sorted(versions, key=lambda each: each.order):
            today = as_of_today(context, current(versions[version]), board.policy)
            if alike := [each for each in today if each.footing in footings]:
                series.append(Release(version.name, contenders_of(alike)[0]))
        widest = max((set(each.contender.scored) for each in series), key=len, default=set())
        series = [each for each in series if set(each.contender.scored) == widest]
        if len(series) > 1:
            variant = series[0].contender.evaluation.variant_json
            words = [condition, *(setting(*each) for each in sorted(variant.items()))]
            title = " · ".join(words if " · ".join(words) not in found else [*words, " ".join(line)])
            steps: list[Comparison] = []
            steps += [
                Comparison(earlier.contender, later.contender, steps) for earlier, later in pairwise(series)
            ]
            found[title] = [
                series[0],
                *(replace(each, step=step) for each, step in zip(series[1:], steps, strict=True)),
            ]
    return found


def blinding_of(board: Board) -> list[Comparison]:
    """Each detector that ran both ways: unblinded as A, blinded as B."""
    twins: dict[str, dict[bool, Contender]] = defaultdict(dict)
    alike = set(board.alike)
    for each in board.contenders:
        made = each.evaluation
        if each.score and alike.issuperset(each.all_results):
            key = fingerprint(made.condition, made.model, made.variant_json | {"blind": None})
            twins[key][each.is_blinded] = each
    family: list[Comparison] = []
    family += [Comparison(pair[False], pair[True], family) for pair in twins.values() if len(pair) == 2]
    return family
