"""The exact requests that a cell would send, found by running its condition on a model that sends nothing."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from vulnbench_dagster.core.chat import Message, Request
from vulnbench_dagster.core.evaluation import Cell
from vulnbench_dagster.core.progress import Progress
from vulnbench_dagster.engine.context import Context
from vulnbench_dagster.engine.estimate import CellRehearsal
from vulnbench_dagster.engine.prepare import prepare
from vulnbench_dagster.engine.scan import available_scan
from vulnbench_dagster.llm.orders import Order, Origin
from vulnbench_dagster.llm.rehearsal import Rehearsal
from vulnbench_dagster.llm.replies import Reply


@dataclass(frozen=True)
class Prompt:
    unit: str
    """The file, by its real name, or the other piece of work that it is about."""
    messages: tuple[Message, ...]
    schema: dict[str, Any]


def prompts_of(context: Context, cell: Cell) -> list[Prompt]:
    """A prompt that follows from a reply holds the journal's reply, or else that of `mock`."""
    asked: list[tuple[str, Request]] = []

    class Listening(Rehearsal):
        def order(self, request: Request, shape: type[Reply] | None, origin: Origin) -> Order:
            asked.append((origin.unit, request))
            return super().order(request, shape, origin)

    quiet = replace(context, progress=Progress(), open_model=partial(Listening, planned=[]))
    prepared, rehearsal = prepare(quiet, cell), CellRehearsal(quiet, cell)
    scanned = available_scan(quiet, prepared.scan) if prepared.scan else None
    rehearsal.findings(prepared, 1, scanned.report if scanned else None)
    for note in rehearsal.notes:
        context.progress.say(note)
    return [Prompt(prepared.scope.view.reveal_unit(unit), each.messages, each.schema) for unit, each in asked]
