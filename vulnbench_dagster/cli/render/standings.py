"""The comparison table that commands print."""

from collections.abc import Iterable, Sequence

from vulnbench_dagster.api.leaderboard import Ranked
from vulnbench_dagster.cli.render.terminal import console, print_table, printable
from vulnbench_dagster.reports import figures
from vulnbench_dagster.reports.boards import boards_of, pools_of
from vulnbench_dagster.reports.cutoffs import Dates
from vulnbench_dagster.reports.standings import Row, Standings, columns_of, standings_of
from vulnbench_dagster.reports.stored import Stored
from vulnbench_dagster.reports.today import with_what_stands

_DROPPED_FIRST = ("Tokens", "Per bug", "F1", "FPR", "Precision", "Recall", "FP/case", "Cost", "TN")
# The rank, the score, its interval, and a name that may fold.
_ALWAYS_SHOWN = 54


def print_results(results: Sequence[Stored], *, plain: bool = False) -> None:
    boards, dates = boards_of(with_what_stands(results)), Dates.of(results[0].workspace)
    for board in [*boards, *pools_of(boards)]:
        print_standings(standings_of(board, dates), plain=plain)


def print_leaderboard(ranked: Ranked, *, plain: bool = False) -> None:
    for table in ranked.tables:
        print_standings(table, table.problems, plain=plain)
    if folded := len({row.target for row in ranked}) - len(ranked.tables):
        print(f"{figures.counted(folded, 'target')} are shown only as a pool. --target NAME shows one.")


def print_standings(standings: Standings, problems: Sequence[str] = (), *, plain: bool = False) -> None:
    board = standings.board
    print_rows(f"{board.title}, policy {board.policy}", board.headline, standings.rows, plain=plain)
    print_notes([*problems, *standings.notes])


def print_rows(title: str, headline: str, rows: Sequence[Row], *, plain: bool = False) -> None:
    columns = _fitting(rows, console(plain=plain).width)
    first = 0 if any(row.rank for row in rows) else 1
    print_table(
        ("#", "Detector", figures.metric(headline), "95% interval", *columns)[first:],
        (
            [
                row.rank,
                row.title,
                figures.ratio(row.score),
                figures.interval(row.interval),
                *map(row.cells.__getitem__, columns),
            ][first:]
            for row in rows
        ),
        title=title,
        right=(figures.metric(headline), *columns),
        plain=plain,
    )


def _fitting(rows: Sequence[Row], width: int) -> list[str]:
    """A narrow terminal loses columns, since a number that folds cannot be read."""
    widths = {name: 3 + max(len(name), *(len(row.cells[name]) for row in rows)) for name in columns_of(rows)}
    for name in _DROPPED_FIRST:
        if _ALWAYS_SHOWN + sum(widths.values()) > width:
            widths.pop(name, None)
    return list(widths)


def print_notes(notes: Iterable[str]) -> None:
    for note in notes:
        print(printable(f"Note: {note}"))
    print()
