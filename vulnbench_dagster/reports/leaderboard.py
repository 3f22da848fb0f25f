"""The standings of a workspace. The terminal, SQL, the report and the UI all show these."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from vulnbench_dagster.core.errors import BadInput, unknown
from vulnbench_dagster.core.standings import Standing
from vulnbench_dagster.engine.context import Context
from vulnbench_dagster.reports.boards import Board, boards_of, pools_of
from vulnbench_dagster.reports.cutoffs import Dates
from vulnbench_dagster.reports.selection import on_targets
from vulnbench_dagster.reports.standings import Standings, standings_of
from vulnbench_dagster.reports.stored import Stored, current, history, keep_figures
from vulnbench_dagster.reports.today import as_of_today, note, under_one_policy
from vulnbench_dagster.stats.intervals import FEWEST_CLUSTERS


@dataclass(frozen=True)
class Leaderboard:
    tables: list[Standings]
    """One for each target, then one for each pool."""
    history: list[Stored]

    @cached_property
    def rows(self) -> list[Standing]:
        return [row for table in self.tables for row in table.records]

    @cached_property
    def main(self) -> list[Standings]:
        """The tables to show first. A large pool speaks for its targets."""
        pools = [table.board for table in self.tables if table.board.members]
        covered = {
            result
            for pool in pools
            for each in pool.contenders
            if len(each.results) >= FEWEST_CLUSTERS
            for result in each.all_results
        }
        return [
            each for each in self.tables if each.board in pools or not covered.issuperset(each.board.results)
        ]

    def table_of(self, board: Board) -> Standings:
        return next(table for table in self.tables if table.board is board)


def leaderboard_of(context: Context, targets: Sequence[str] = (), policy: str | None = None) -> Leaderboard:
    """Makes no call. Raises `BadInput` when nothing is stored.

    Results whose labels have changed are first scored again, which adds scorecards to the log.
    """
    context = Context(context.workspace)  # one launch's settings and targets are not the workspace's
    past = on_targets(history(context.workspace), targets)
    results = as_of_today(context, current(past))
    shown = _under(context, results, policy) if policy else under_one_policy(context, results)
    boards, dates = boards_of(shown), Dates.of(context.workspace)
    found = Leaderboard([standings_of(board, dates) for board in (*boards, *pools_of(boards))], past)
    if not (targets or policy):
        note(context, results, list(map(vars, found.rows)))
    keep_figures(each for board in boards for each in board.results)
    return found


def _under(context: Context, results: list[Stored], policy: str) -> list[Stored]:
    """Targets whose labels have no such policy are left out."""
    families = {context.families.get(each.scorecard.family) for each in results}
    if policy not in (known := {name for family in families if family for name in family.policies}):
        raise unknown("policy for the stored results:", policy, known)
    scored = as_of_today(context, results, policy)
    if not (suited := {each.evaluation.target for each in scored if each.scorecard.policy == policy}):
        raise BadInput(f"No result is stored under {policy}, and the labels to score one on cannot be read.")
    return [each for each in scored if each.evaluation.target in suited]
