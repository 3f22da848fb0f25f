"""What the report says, whichever form it is written in."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property

from vulnbench_dagster.automation.matrix import declared_cells
from vulnbench_dagster.core.evaluation import CellState
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.engine.context import Context
from vulnbench_dagster.engine.status import states_of
from vulnbench_dagster.reports.boards import Board
from vulnbench_dagster.reports.comparison import Comparison
from vulnbench_dagster.reports.leaderboard import Leaderboard, leaderboard_of
from vulnbench_dagster.reports.page.answer import Answer, Conditions, answer_of, headline_of
from vulnbench_dagster.reports.page.changes import Release, blinding_of, releases_of
from vulnbench_dagster.reports.page.costs import Costs, costs_of
from vulnbench_dagster.reports.page.heat_map import HeatMap, heat_map_of
from vulnbench_dagster.reports.standings import Standings
from vulnbench_dagster.reports.stored import Stored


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
        return list(
            dict.fromkeys(
                each
                for section in self.sections
                for board in (section.board, *section.board.members)
                for each in board.results
            )
        )

    @property
    def targets(self) -> set[str]:
        return {each.evaluation.target for each in self.results}

    @property
    def as_of(self) -> datetime:
        return max(each.scorecard.scored_at for each in self.results)


def report_of(context: Context, targets: Sequence[str] = (), policy: str | None = None) -> Report:
    return report_from(context, leaderboard_of(context, targets, policy), targets)


def report_from(context: Context, found: Leaderboard, targets: Sequence[str] = ()) -> Report:
    workspace, known = context.workspace, context.conditions
    sections = [
        Section(
            table.board.title,
            table,
            answer_of(table.board, known, table.dates),
            heat_map_of(table.board),
            costs_of(table.board),
            blinding_of(table.board),
            releases_of(context, table.board, found.history),
            list(map(found.table_of, table.board.members)),
        )
        for table in found.main
    ]
    cells = [cell for cell in declared_cells(context) if not targets or cell.target in targets]
    states = states_of(replace(context, may_download=False), cells)
    open_cells = [each for each in states if each.state != "current"]
    return Report(
        workspace,
        sorted(sections, key=lambda each: (not each.answer.verdict, not each.members)),
        known,
        open_cells,
    )
