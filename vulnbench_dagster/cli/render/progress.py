"""Progress on standard error: bars in a terminal, lines elsewhere."""

from collections.abc import Iterator
from contextlib import contextmanager

from rich import progress as bars

from vulnbench_dagster.api.workspace import Workspace
from vulnbench_dagster.cli.render.terminal import Lines, console, printable
from vulnbench_dagster.core.progress import Progress


@contextmanager
def showing_progress(plain: bool = False) -> Iterator[Progress]:
    screen = console(plain=plain, stderr=True)
    if not screen.is_terminal:
        yield Lines()
        return
    columns = (
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.MofNCompleteColumn(),
    )
    with bars.Progress(*columns, bars.TimeElapsedColumn(), console=screen, redirect_stdout=False) as display:
        yield _Bars(display)


@contextmanager
def opened(plain: bool = False) -> Iterator[Workspace]:
    """The current workspace, with its progress shown."""
    with showing_progress(plain) as progress:
        yield Workspace(progress=progress)


class _Bars(Progress):
    def __init__(self, display: bars.Progress) -> None:
        self._display = display
        self._tasks: dict[str, bars.TaskID] = {}

    def start(self, task: str, total: int | None) -> None:
        if task in self._tasks:
            self._display.remove_task(self._tasks[task])
        self._tasks[task] = self._display.add_task(printable(task), total=total)

    def advance(self, task: str) -> None:
        self._display.advance(self._tasks[task])

    def finish(self, task: str) -> None:
        if next(each for each in self._display.tasks if each.id == self._tasks[task]).total is None:
            self._display.update(self._tasks[task], total=1, completed=1)

    def say(self, message: str) -> None:
        self._display.console.print(printable(message))
