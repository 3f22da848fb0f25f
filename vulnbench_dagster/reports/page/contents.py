"""What the report says, whichever form it is written in."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from vulnbench_dagster.automation.matrix import declared_cells
from vulnbench_dagster.core.errors import unknown
from vulnbench_dagster.core.evaluation import CellState
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.engine.context import Context
from vulnbench_dagster.engine.status import states_of
from vulnbench_dagster.reports.boards import Board, boards_of, pools_of
from vulnbench_dagster.reports.comparison import Comparison
from vulnbench_dagster.reports.page.answer import Answer, Conditions, answer_of, headline_of
from vulnbench_dagster.reports.page.changes import Release, blinding_of, releases_of
from vulnbench_dagster.reports.page.costs import Costs, costs_of
from vulnbench_dagster.reports.page.heat_map import HeatMap, heat_map_of
from vulnbench_dagster.reports.selection import on_targets
from vulnbench_dagster.reports.standings import Dates, Standings, standings_of
from vulnbench_dagster.reports.stored import Stored, current, history


@dataclass(frozen=True)
class Section:
    title: str
    standings: Standings
    answer: Answer
    heat_map: HeatMap | None
    costs: Costs | None
    blinding: list[Comparison]
    releases: dict[str, list[Release]]
    members: list[Standings]
    """The targets that it pools."""

    @property
    def board(self) -> Board:
        return self.standings.board


@dataclass(frozen=True)
class Report:
    workspace: Workspace
    sections: list[Section]
    conditions: Conditions
    open_cells: list[CellState]
    """The declared cells that are not current."""

    @property
    def headline(self) -> str:
        return headline_of({section.title: section.answer for section in self.sections})

    @cached_property
    def results(self) -> list[Stored]:
        return list(dict.fromkeys(each for section in self.sections for each in section.board.results))

    @property
    def targets(self) -> set[str]:
        return {each.evaluation.target for each in self.results}

    @property
    def as_of(self) -> datetime:
        return max(each.scorecard.scored_at for each in self.results)


def report_of(context: Context, targets: Sequence[str] = (), policy: str | None = None) -> Report:
    workspace = context.workspace
    past = on_targets(history(workspace), targets)
    results = current(past)
    if policy and policy not in (policies := {each.scorecard.policy for each in results}):
        raise unknown("stored policy", policy, policies)
    boards = _distinct(boards_of(each for each in results if policy in (None, each.scorecard.policy)))
    pools = pools_of(boards)
    pooled = {each for pool in pools for each in pool.results}
    shown = [*(board for board in boards if not pooled.issuperset(board.results)), *pools]
    titles = [board.title for board in shown]
    dates, known = Dates.of(workspace), context.conditions
    sections = [
        Section(
            board.title + f", {board.policy}" * (titles.count(board.title) > 1),
            standings_of(board, dates),
            answer_of(board, known, dates),
            heat_map_of(board),
            costs_of(board),
            blinding_of(board),
            releases_of(board, past),
            [standings_of(member, dates) for member in board.members],
        )
        for board in shown
    ]
    states = states_of(
        context, [cell for cell in declared_cells(context) if not targets or cell.target in targets]
    )
    open_cells = [each for each in states if each.state != "current"]
    return Report(workspace, sorted(sections, key=lambda each: not each.answer.verdict), known, open_cells)


def _distinct(boards: Sequence[Board]) -> list[Board]:
    """A board that only scores another's evaluations again is left out. Of two alike, the later stays."""
    held = {board: {each.evaluation.evaluation_id for each in board.results} for board in boards}
    return [
        board
        for place, board in enumerate(boards)
        if not any(held[board] < held[other] for other in boards[:place])
        and not any(held[board] <= held[other] for other in boards[place + 1 :])
    ]
