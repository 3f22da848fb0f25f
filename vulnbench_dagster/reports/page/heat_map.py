"""How each detector does in each category."""

from collections import Counter
from dataclasses import dataclass
from math import isnan, nan

from vulnbench_dagster.reports.boards import Board
from vulnbench_dagster.reports.contenders import Contender
from vulnbench_dagster.stats.metrics import BY_CATEGORY, evaluate
from vulnbench_dagster.stats.resample import Tally

MOST_CATEGORIES = 12


@dataclass(frozen=True)
class HeatMap:
    measure: str
    bugs: dict[str, int]
    """The real bugs in each category shown."""
    left_out: int
    rows: dict[Contender, list[float | None]]


def heat_map_of(board: Board) -> HeatMap | None:
    scored = [each for each in board.contenders if each.scored]
    widest = max((each.items for each in scored), key=len, default=[])
    bugs = Counter(item.category for item in widest if item.kind == "real" and item.category)
    if not bugs:
        return None
    shown = dict(sorted(bugs.items(), key=lambda pair: (-pair[1], pair[0]))[:MOST_CATEGORIES])
    # Outside a suite of cases, a false alarm has no category of its own to count against.
    metric, measure = ("youden_j", "TPR less FPR") if board.headline == BY_CATEGORY else ("recall", "Recall")

    def row(contender: Contender) -> list[float | None]:
        if not contender.items:
            return [None] * len(shown)
        tally = Tally(contender.items, stratified=True)
        values = dict(zip(tally.categories, evaluate(metric, tally.counts[0][:, None]).tolist(), strict=True))
        return [None if isnan(value := values.get(name, nan)) else value for name in shown]

    return HeatMap(measure, shown, len(bugs) - len(shown), {each: row(each) for each in scored})
