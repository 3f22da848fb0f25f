"""What each score cost, and which detectors give the most for it."""

from collections.abc import Callable
from dataclasses import dataclass

from vulnbench_dagster.reports import figures
from vulnbench_dagster.reports.boards import Board
from vulnbench_dagster.reports.contenders import Contender

_MEASURES = {"cost_usd": ("Cost of one run", figures.dollars), "tokens": ("Tokens of one run", figures.count)}


@dataclass(frozen=True)
class Costs:
    unit: str
    written: Callable[[float], str]
    of: dict[Contender, float]
    front: list[Contender]
    """The ranked ones that no cheaper one matches, the cheapest first."""
    unknown: int

    @property
    def caption(self) -> str:
        front = ", then ".join(f"{each.name} at {self.written(self.of[each])}" for each in self.front)
        unknown = f" Left out for an unknown cost: {figures.counted(self.unknown, 'detector')}."
        return f"The Pareto front, where nothing cheaper scores as well: {front or 'empty'}." + (
            unknown if self.unknown else ""
        )


def costs_of(board: Board) -> Costs | None:
    """In dollars, or in tokens where no model has a price. None when neither is known."""
    scores = {each: each.score.value for each in board.contenders if each.score}
    for name, (unit, written) in _MEASURES.items():
        known = {each: cost for each in scores if (cost := each.values[name]) is not None}
        if any(known.values()):
            front: list[Contender] = []
            for each in sorted(filter(known.__contains__, board.ranked), key=known.__getitem__):
                if not front or scores[each] > scores[front[-1]]:
                    front.append(each)
            return Costs(unit, written, known, front, len(scores) - len(known))
    return None
