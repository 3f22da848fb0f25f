"""The second process. It makes one cell's calls for a command, and does not outlive that command."""

import gc
import os
import signal
import threading
from contextlib import suppress
from multiprocessing.connection import Connection

from vulnbench_dagster.core.findings import UnitError
from vulnbench_dagster.core.progress import Progress
from vulnbench_dagster.engine.cells import evaluate_cell
from vulnbench_dagster.engine.context import Context


class _Stopped(BaseException):
    """Like Ctrl-C, it leaves the calls in the journal and stores no evaluation."""


class _Command(Progress):
    """The other end of the line."""

    def __init__(self, line: Connection) -> None:
        self._line = line
        self._turn = threading.Lock()
        self._is_stopped = False

    def start(self, task: str, total: int | None) -> None:
        self.tell("start", task, total)

    def advance(self, task: str) -> None:
        self.tell("advance", task)

    def finish(self, task: str) -> None:
        if self._is_stopped:
            raise _Stopped
        self.tell("finish", task)

    def say(self, message: str) -> None:
        self.tell("say", message)

    def tell(self, *message: object) -> None:
        with self._turn, suppress(OSError):  # `listen` ends the process
            self._line.send(message)

    def stop(self, *_: object) -> None:
        self._is_stopped = True

    def gate(self) -> None:
        if self._is_stopped:
            raise UnitError("failed", "not sent, as the run was stopped")

    def listen(self) -> None:
        """However the command ends, the system closes its end of the line."""
        with suppress(EOFError, OSError):
            while self._line.recv():
                self.stop()
        os._exit(1)


def main(descriptor: int) -> None:
    gc.set_threshold(100_000)
    command = _Command(line := Connection(descriptor))
    signal.signal(signal.SIGINT, command.stop)  # Dagster makes the command wait with it for a step's start
    # Whatever goes wrong here happens again in the cell's step, which reports it.
    with suppress(_Stopped, Exception):
        request, cell = line.recv()
        context = Context(**request, progress=command)
        (model := context.model(cell.model)).provider.load_sdk()
        model.sender.gate = command.gate
        context.opened.take(line.recv())
        threading.Thread(target=command.listen, daemon=True).start()
        command.tell("done", evaluate_cell(context, cell))
    os._exit(0)
