"""What changes a score while the wiring stays the same: a new release, or blinding."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from vulnbench_dagster.core.evaluation import Evaluation
from vulnbench_dagster.core.fingerprint import fingerprint
from vulnbench_dagster.reports.boards import Board
from vulnbench_dagster.reports.comparison import Comparison
from vulnbench_dagster.reports.contenders import Contender
from vulnbench_dagster.reports.grouping import contenders_of, setting
from vulnbench_dagster.reports.stored import Stored, current


@dataclass(frozen=True)
class Release:
    name: str
    contender: Contender
    step: Comparison | None = None
    """From the release before."""


def releases_of(board: Board, history: Sequence[Stored]) -> dict[str, list[Release]]:
    """For each wiring that has several: its models or tool versions, in the order first measured."""
    footings = {each.footing for each in board.results}
    wirings: dict[tuple[str, str], dict[str, list[Stored]]] = defaultdict(lambda: defaultdict(list))
    for each in history:
        made = each.evaluation
        if each.footing in footings and each.has_score and not made.is_mock:
            wirings[made.condition, made.variant][_release(made)].append(each)
    found = {}
    for (condition, _), groups in sorted(wirings.items()):
        contenders = {name: contenders_of(current(results))[0] for name, results in groups.items()}
        widest = max((set(each.scored) for each in contenders.values()), key=len)
        series = [Release(name, each) for name, each in contenders.items() if set(each.scored) == widest]
        if len(series) > 1:
            variant = series[0].contender.evaluation.variant_json
            title = " · ".join([condition, *(setting(*each) for each in sorted(variant.items()))])
            found[title] = series[:1] + [
                replace(later, step=Comparison(earlier.contender, later.contender))
                for earlier, later in pairwise(series)
            ]
    return found


def _release(made: Evaluation) -> str:
    if made.model:
        # A local model keeps its name when its weights are replaced.
        digest = (
            (made.model_identity or "").rpartition("@")[2][:12] if made.model.startswith("local:") else ""
        )
        return f"{made.model} {digest}".strip()
    versions = [f"{tool} {version or ''}".strip() for tool, version in made.tool_versions.items()]
    return ", ".join(each for each in versions if not each.startswith("vulnbench ")) or made.condition


def blinding_of(board: Board) -> list[Comparison]:
    """Each detector that ran both ways: unblinded as A, blinded as B."""
    twins: dict[str, dict[bool, Contender]] = defaultdict(dict)
    for each in board.contenders:
        made = each.evaluation
        if each.score:
            key = fingerprint(made.condition, made.model, made.variant_json | {"blind": None})
            twins[key][each.is_blinded] = each
    family: list[Comparison] = []
    family += [Comparison(pair[False], pair[True], family) for pair in twins.values() if len(pair) == 2]
    return family
