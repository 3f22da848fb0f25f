"""Results go to standard output, all else to standard error. No text passes for markup or an escape code."""

import sys
from collections.abc import Collection, Iterable, Sequence
from typing import TYPE_CHECKING

from vulnbench_dagster.core.progress import Progress
from vulnbench_dagster.plumbing.printable import printable as printable

if TYPE_CHECKING:
    from rich.console import Console
    from rich.text import Text

_UNLIMITED = 10_000


def say(message: str) -> None:
    print(printable(message), file=sys.stderr)


def complain(message: str) -> None:
    say(f"vulnbench: {message}")


def can_ask() -> bool:
    """A person is there to see a question, and to answer it."""
    return bool(sys.stdin and sys.stdin.isatty() and sys.stdout.isatty())


def console(*, plain: bool = False, stderr: bool = False) -> "Console":
    """Piped or plain output has no colour, and its lines are never folded."""
    from rich.console import Console

    is_pretty = not plain and (sys.stderr if stderr else sys.stdout).isatty()
    width = None if is_pretty else _UNLIMITED
    return Console(
        stderr=stderr, force_terminal=is_pretty, width=width, markup=False, highlight=False, emoji=False
    )


def print_table(
    columns: Sequence[str],
    rows: Iterable[Sequence["str | Text"]],
    *,
    title: str | None = None,
    right: Collection[str] = (),
    plain: bool = False,
) -> None:
    """`right` names the columns of numbers."""
    if plain or not sys.stdout.isatty():
        _print_aligned([columns, *rows], [name in right for name in columns], title)
        return
    from rich import box
    from rich.table import Table

    table = Table(
        title=title and printable(title),
        title_justify="left",
        box=box.SIMPLE_HEAD,
        pad_edge=False,
        show_edge=False,
    )
    for name in columns:
        table.add_column(printable(name), justify="right" if name in right else "left", overflow="fold")
    for row in rows:
        table.add_row(*(printable(cell) if isinstance(cell, str) else cell for cell in row))
    console().print(table)


def _print_aligned(rows: Sequence[Sequence[object]], right: Sequence[bool], title: str | None) -> None:
    """One line a row, with nothing folded or cut."""
    texts = [[printable(cell).replace("\n", " ") for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*texts, strict=True)]
    if title:
        print(printable(title))
    for row in texts:
        cells = zip(row, widths, right, strict=True)
        print(
            "  ".join(
                (text.rjust if is_right else text.ljust)(width) for text, width, is_right in cells
            ).rstrip()
        )


def finish(notes: Iterable[str] = (), problems: Collection[str] = ()) -> int:
    """Say these, and return the exit code."""
    for note in notes:
        say(note)
    for problem in problems:
        complain(problem)
    return 1 if problems else 0


class Lines(Progress):
    def start(self, task: str, total: int | None) -> None:
        say(task if total is None else f"{task}: {total} units")

    def say(self, message: str) -> None:
        say(message)
