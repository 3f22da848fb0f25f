"""Removes named results. What their calls cost stays in the journal."""

import json
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from pathlib import Path

from vulnbench_dagster.core.chat import Call
from vulnbench_dagster.core.errors import BadInput
from vulnbench_dagster.core.evaluation import Evaluation
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.llm.journal import parse_call
from vulnbench_dagster.plumbing.segments import open_segment, rewrite
from vulnbench_dagster.sharing import holdings
from vulnbench_dagster.store.entry import Entry
from vulnbench_dagster.store.last_look import drop_look
from vulnbench_dagster.store.log import discard, entries
from vulnbench_dagster.store.relations.scores import LABELS
from vulnbench_dagster.store.selection import Selection

_ORDER = ("calls", "scorecard", "labels", "evaluation")


@dataclass(frozen=True)
class Forgetting:
    evaluations: list[Evaluation]
    entries: list[Entry]
    calls: dict[str, Path] = field(default_factory=dict)
    """The journal segment of each call whose prompt and reply go."""
    raw_output: list[Path] = field(default_factory=list)

    def within(self, shown: "Forgetting") -> "Forgetting":
        """A call or an output that a run has stored since `shown` was drawn up is not touched."""
        calls = {id: segment for id, segment in self.calls.items() if id in shown.calls}
        return replace(self, calls=calls, raw_output=sorted({*self.raw_output} & {*shown.raw_output}))


def to_forget(
    workspace: Workspace, selection: Selection, *, prompts: bool, only: Collection[str] | None = None
) -> Forgetting:
    """All history that fits, or of that `only` these evaluations. What another result needs stays."""
    if not selection.filters:
        raise BadInput("Say what to forget: --target, --condition, --model or --evaluation.")
    stored = holdings.all_evaluations(workspace)
    going = [
        each for each in stored if _fits(selection, each) and (only is None or each.evaluation_id in only)
    ]
    ids, log = {each.evaluation_id for each in going}, entries(workspace)
    results = [entry for entry in log if holdings.evaluation_of(entry) in ids]
    others = [entry for entry in log if holdings.evaluation_of(entry) not in ids]
    targets, in_use = {each.target for each in going}, holdings.labels_behind(others)
    spare = (entry for entry in log if entry.kind == "labels" and entry.series not in in_use)
    doomed = [
        *results,
        *(entry for entry in spare if targets & {row["target"] for row in entry.read(LABELS)}),
    ]
    found = Forgetting(going, sorted(doomed, key=lambda entry: (_ORDER.index(entry.kind), entry.time)))
    if not prompts:
        return found
    used, needed = holdings.calls_behind(results), holdings.calls_behind(others)
    # A run that was killed, or one forgotten earlier, left calls that no result names.
    calls = {
        call.call_id: segment
        for segment, call in holdings.journal_calls(workspace)
        if call.request and call.call_id not in needed and (call.call_id in used or _fits(selection, call))
    }
    raw = holdings.named_by(going, [*holdings.scans(workspace), *holdings.tool_runs(workspace)])
    raw -= holdings.named_by([each for each in stored if each.evaluation_id not in ids], raw)
    return replace(found, calls=calls, raw_output=sorted(raw))


def forget(workspace: Workspace, plan: Forgetting) -> None:
    """The caller holds the whole store. Results go last, so that the same command finishes after a kill."""
    drop_look(workspace)
    for folder in workspace.state.glob("generations/*"):  # each holds a copy; the next command builds anew
        discard(workspace, folder)
    for segment in set(plan.calls.values()):
        _blank(workspace, segment, plan.calls)
    for path in [*plan.raw_output, *(entry.path for entry in plan.entries)]:
        discard(workspace, path)
    for path in workspace.state.glob("drafts/*"):  # what an earlier try was killed over
        discard(workspace, path)


def _fits(selection: Selection, record: Evaluation | Call) -> bool:
    return all(getattr(record, column, None) in values for column, values in selection.filters.items())


def _blank(workspace: Workspace, segment: Path, calls: Collection[str]) -> None:
    kept = []
    with open_segment(segment) as lines:
        for line in lines:
            call = parse_call(line) if line.endswith(b"\n") else None
            kept.append(_blanked(call, len(line)) if call and call.call_id in calls else line)
    rewrite(segment, b"".join(kept), workspace.folder("drafts"))


def _blanked(call: Call, length: int) -> bytes:
    """As long as the line that it replaces: a running process knows each call by its place in the file."""
    reply = call.reply and ""  # a call with no reply at all would be priced at nothing
    rest = vars(replace(call, request={}, reply=reply, turn=None, status="skipped", error="forgotten")).copy()
    text = f'{{"key": "{rest.pop("key")}",' + json.dumps(rest, default=str, separators=(",", ":"))[1:]
    assert len(text) < length
    return text.ljust(length - 1).encode() + b"\n"
