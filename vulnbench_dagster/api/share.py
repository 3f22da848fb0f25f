"""`import`, `forget` and `prune`."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from vulnbench_dagster.api.arguments import checked
from vulnbench_dagster.api.base import Handle, Names, Place
from vulnbench_dagster.api.sql import look_at_cells
from vulnbench_dagster.core.errors import BadInput
from vulnbench_dagster.core.locks import hold_store
from vulnbench_dagster.reports.figures import counted
from vulnbench_dagster.sharing import forgetting
from vulnbench_dagster.sharing.holdings import size_of
from vulnbench_dagster.sharing.pruning import unneeded
from vulnbench_dagster.sharing.unpacking import Unpacked, unpack
from vulnbench_dagster.store.format import check_format
from vulnbench_dagster.store.log import discard
from vulnbench_dagster.store.publisher import publish
from vulnbench_dagster.store.relations.scores import STANDINGS
from vulnbench_dagster.store.selection import Selection


@dataclass(frozen=True)
class Removal:
    items: list[str]
    """What goes, a line for each kind of thing."""
    is_done: bool


Consent = bool | Callable[[list[str]], bool]
"""Or a function that is shown what would go, and decides."""


@checked
def import_bundle(self: Handle, bundle: Place) -> Unpacked:
    """Add the results of a bundle. Those that the workspace holds already stay as they are."""
    unpacked = unpack(self.folders, Path(bundle).expanduser())
    _publish_ranked(self)
    return unpacked


@checked
def forget(
    self: Handle,
    *,
    targets: Names = (),
    conditions: Names = (),
    models: Names = (),
    evaluations: Names = (),
    with_prompts: bool = False,
    yes: Consent = False,
) -> Removal:
    """Remove results, with all their history. Without `yes`, only say what would go."""
    workspace, selection = self.folders, Selection(targets, conditions, models, evaluations)
    shown = forgetting.to_forget(workspace, selection, prompts=with_prompts)
    if not (shown.evaluations or shown.calls):
        selection.evaluations(workspace)  # points out a misspelt name
        raise BadInput("No stored evaluation fits all of these filters.")
    cells = Counter(str(each.cell) for each in shown.evaluations)
    items = [f"{cell}: {counted(count, 'evaluation')}, with scorecards" for cell, count in cells.items()]
    if with_prompts:
        items.append(f"The prompts and replies of {counted(len(shown.calls), 'call')}")
        items.append(f"Raw output: {_amount(shown.raw_output)}")
    if not _agrees(yes, items):
        return Removal(items, False)
    with _alone(self):
        ids = {each.evaluation_id for each in shown.evaluations}
        plan = forgetting.to_forget(workspace, selection, prompts=with_prompts, only=ids)
        forgetting.forget(workspace, plan.within(shown))
    _publish_ranked(self)
    return Removal(items, True)


@checked
def prune(self: Handle, *, yes: Consent = False) -> Removal:
    """Free the space that nothing needs. Without `yes`, only say what would go."""
    workspace = self.folders
    check_format(workspace)
    if not workspace.state.exists():
        return Removal([], False)
    with _alone(self):  # a run's drafts are not to be listed
        shown = unneeded(workspace)
        items = [f"{what}: {_amount(paths)}" for what, paths in shown.items()]
    if not (items and _agrees(yes, items)):
        return Removal(items, False)
    with _alone(self):
        for what, paths in unneeded(workspace).items():
            for path in {*paths} & {*shown.get(what, ())}:
                discard(workspace, path)
    publish(workspace)
    return Removal(items, True)


def _publish_ranked(handle: Handle) -> None:
    """A client that opens the database itself sees the standings of the last look."""
    look_at_cells(handle, STANDINGS.name)
    publish(handle.folders)


def _agrees(yes: Consent, items: list[str]) -> bool:
    return yes(items) if callable(yes) else yes


def _amount(paths: list[Path]) -> str:
    return f"{counted(len(paths), 'item')}, {size_of(paths) / 1e6:,.1f} MB"


@contextmanager
def _alone(handle: Handle) -> Iterator[None]:
    waiting = "Waiting for a run to finish the cell that it is at."
    with hold_store(handle.folders.folder("locks"), alone=True, on_wait=lambda: handle.progress.say(waiting)):
        yield
