"""Begins a command's first cell in a thread, so that its calls are in flight while Dagster starts.

The cell's step then takes over the result. Every asset and check of the run is still executed.
"""

import sys
import threading
import uuid
from collections.abc import Iterator, Sequence
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from typing import Any

from filelock import Timeout

from vulnbench_dagster.conditions.base import Condition
from vulnbench_dagster.conditions.own_tool import OwnTool
from vulnbench_dagster.core.errors import VulnbenchError
from vulnbench_dagster.core.evaluation import Cell, Evaluation
from vulnbench_dagster.core.findings import UnitError
from vulnbench_dagster.core.progress import Progress
from vulnbench_dagster.engine.cells import evaluate_cell
from vulnbench_dagster.engine.context import Context
from vulnbench_dagster.engine.prepare import prepare
from vulnbench_dagster.llm.limiter import PROBE_SECONDS
from vulnbench_dagster.store.format import claim_format

LEAST_FILES = 200
# A call gives up the interpreter a dozen times. By default an import would keep it for 5 ms each time.
_SWITCH_SECONDS = 0.001


class _Stopped(BaseException):
    """Like Ctrl-C, it leaves the calls in the journal and stores no evaluation."""


class HeadStart(Progress):
    """It stands between the cell and the command's progress, where it can end the cell's work."""

    def __init__(self, context: Context, cell: Cell) -> None:
        assert cell.model
        self.cell = cell
        self.run_id = str(uuid.uuid4())
        """Of the Dagster run that will hold the cell's step."""
        self._context = context
        self._sender = context.model(cell.model).sender
        self._result: Future[list[Evaluation] | None] = Future()
        self._is_sending = threading.Event()
        self._is_stopped = False
        self._usual_switch = sys.getswitchinterval()

    def begin(self) -> None:
        """Returns when the first call is on its way, so that no import holds it up."""
        self._sender.gate = self._gate
        threading.Thread(target=self._evaluate, daemon=True).start()
        while not (self._is_sending.wait(0.02) or self._result.done()):
            pass
        if self._is_sending.is_set():
            self._sender.limiter.probed.wait(PROBE_SECONDS)
        sys.setswitchinterval(_SWITCH_SECONDS)

    def stop(self) -> None:
        """No further call leaves. Those in flight still reach the journal."""
        self._is_stopped = True
        sys.setswitchinterval(self._usual_switch)

    def result(self) -> list[Evaluation] | None:
        """Waits for the work to end. None when it was stopped."""
        sys.setswitchinterval(self._usual_switch)
        return self._result.result()

    def start(self, task: str, total: int | None) -> None:
        self._context.progress.start(task, total)

    def advance(self, task: str) -> None:
        if not self._is_stopped:
            self._context.progress.advance(task)

    def finish(self, task: str) -> None:
        if self._is_stopped:
            raise _Stopped
        self._context.progress.finish(task)

    def say(self, message: str) -> None:
        self._context.progress.say(message)

    def _gate(self) -> None:
        self._is_sending.set()
        if self._is_stopped:
            raise UnitError("failed", "not sent, as the run was stopped")

    def _evaluate(self) -> None:
        try:
            try:
                done = evaluate_cell(replace(self._context, run_id=self.run_id, progress=self), self.cell)
            finally:
                self._sender.gate = None
        except _Stopped:
            self._result.set_result(None)
        except BaseException as error:
            self._result.set_exception(error)
        else:
            self._result.set_result(done)


@contextmanager
def with_head_start(context: Context, cells: Sequence[Cell]) -> Iterator[Context]:
    """The context in which to run these cells."""
    with ExitStack() as stack:
        if (cell := _first_cell(context, cells)) and _is_alone(context, stack):
            head_start = HeadStart(context, cell)
            stack.callback(head_start.stop)
            head_start.begin()
            context = replace(context, head_start=head_start)
        yield context


def _first_cell(context: Context, cells: Sequence[Cell]) -> Cell | None:
    """The one that Dagster would reach first, if nothing has to run before it and it is worth a thread."""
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
    """A plug-in or a declared tool may start a program, which Ctrl-C would not reach in a thread."""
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
