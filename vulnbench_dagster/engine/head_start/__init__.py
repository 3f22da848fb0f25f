"""Begins a command's first cell in a second process, so that its calls are in flight while Dagster starts.

The cell's step then takes over the result. Every asset and check of the run is still executed.
"""

import logging
import subprocess
import sys
import threading
import uuid
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from multiprocessing import Pipe
from pickle import PickleError
from typing import Any

from filelock import Timeout

from vulnbench_dagster.conditions.base import Condition
from vulnbench_dagster.conditions.own_tool import OwnTool
from vulnbench_dagster.core.errors import VulnbenchError
from vulnbench_dagster.core.evaluation import Cell, Evaluation
from vulnbench_dagster.corpora.corpus import Corpus
from vulnbench_dagster.engine.context import Context
from vulnbench_dagster.engine.prepare import prepare
from vulnbench_dagster.store.format import claim_format

LEAST_FILES = 200
# It runs this very code, from our search path. While it imports, Ctrl-C ends it through us.
_WORKER = f"""
import signal, sys
signal.signal(signal.SIGINT, signal.SIG_IGN)
sys.path[:] = sys.argv[2:]
from {__name__}.worker import main
main(int(sys.argv[1]))
"""


class HeadStart:
    """Our end of the worker. It shows the worker's progress as the command's own."""

    def __init__(self, context: Context, cell: Cell) -> None:
        self.cell = cell
        self.run_id = str(uuid.uuid4())
        """Of the Dagster run that will hold the cell's step."""
        self._progress = context.progress
        self._evaluations: list[Evaluation] | None = None
        self._is_stopped = False
        self._line, theirs = Pipe()
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-c", _WORKER, str(theirs.fileno()), *sys.path],
                stdin=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
            )
        self._listener = threading.Thread(target=self._listen, daemon=True)
        self._listener.start()
        try:
            self._hand_over(context)
        except BaseException:
            self._process.kill()
            raise

    def _hand_over(self, context: Context) -> None:
        """The source is hashed here while the worker imports."""
        request = {name: getattr(context, name) for name in ("workspace", "settings", "targets", "keys")}
        self._send((request | {"run_id": self.run_id}, self.cell))
        context.corpus(self.cell.target).hash_of(prepare(context, self.cell).scope.files)
        self._send(context.opened.only(Corpus))

    def stop(self) -> None:
        """No further call leaves. Those in flight still reach the journal, while this process lives."""
        self._is_stopped = True
        self._send("stop")

    def result(self) -> list[Evaluation] | None:
        """Waits for the work to end. None when it was stopped or has died: the journal then has its calls."""
        self._listener.join()
        return self._evaluations

    def _send(self, message: object) -> None:
        with suppress(OSError):  # it has ended
            self._line.send(message)

    def _listen(self) -> None:
        with suppress(EOFError, OSError), self._line:
            while (message := self._line.recv())[0] != "done":
                if not self._is_stopped:
                    getattr(self._progress, message[0])(*message[1:])
            self._evaluations = message[1]
        self._process.wait()


@contextmanager
def with_head_start(context: Context, cells: Sequence[Cell]) -> Iterator[Context]:
    """The context in which to run these cells."""
    with ExitStack() as stack:
        if (cell := _first_cell(context, cells)) and _is_alone(context, stack):
            with suppress(OSError, PickleError, AttributeError, TypeError):  # the step then does it all
                context = replace(context, head_start=(head_start := HeadStart(context, cell)))
                stack.callback(head_start.stop)
        yield context


def _first_cell(context: Context, cells: Sequence[Cell]) -> Cell | None:
    """The one that Dagster would reach first, if nothing has to run before it and it is worth a process."""
    if logging.getLogger(__name__).isEnabledFor(logging.DEBUG):  # the worker's log would be missing
        return None
    own = [cell for cell in cells if cell.target == cells[0].target]
    if not (own and all(_only_calls(context.condition(cell.condition)) for cell in own)):
        return None
    cell = min((cell for cell in own if cell.model == own[0].model), key=lambda cell: cell.condition)
    assert cell.model
    model = context.model(cell.model)
    with suppress(VulnbenchError):
        if not (model.provider.is_mock or model.batch_service):
            return cell if len(prepare(context, cell).scope.files) >= LEAST_FILES else None
    return None


def _only_calls(condition: Condition[Any]) -> bool:
    """A plug-in or a declared tool may start a program, which would outlive the worker."""
    is_built_in = type(condition).__module__.startswith("vulnbench_dagster.conditions.")
    return is_built_in and condition.kind == "model" and not isinstance(condition, OwnTool)


def _is_alone(context: Context, stack: ExitStack) -> bool:
    """Another run may hold the provider's pool, and only Dagster can say."""
    claim_format(context.workspace)
    if any(context.workspace.folder("running").glob("*.run")):
        return False
    try:
        stack.enter_context(context.workspace.lock("head-start").acquire(timeout=0))
    except Timeout:
        return False
    return True
