"""What the sensor should launch now."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from vulnbench_dagster.automation.attempts import Attempts
from vulnbench_dagster.automation.config import Automation
from vulnbench_dagster.automation.matrix import declared_states
from vulnbench_dagster.automation.releases import Stage, read_releases, set_stage
from vulnbench_dagster.automation.smoke import admit_releases, smoke_context
from vulnbench_dagster.automation.spending import is_out_of_money, why_held
from vulnbench_dagster.automation.webhook import announce
from vulnbench_dagster.core.evaluation import Cell, CellState
from vulnbench_dagster.core.settings import Settings
from vulnbench_dagster.engine.context import Context

Partition = tuple[str, str | None]
"""A target, and a model unless the cells use none."""


@dataclass(frozen=True)
class Work:
    target: str
    model: str | None
    conditions: list[str]
    settings: Settings
    attempts: Attempts

    @property
    def key(self) -> str:
        return _key((self.target, self.model))


@dataclass
class DueWork:
    runs: list[Work] = field(default_factory=list)
    attempts: dict[str, Attempts] = field(default_factory=dict)
    """Of each partition that has gaps."""
    is_waiting: bool = False
    """Something is running or is due later."""
    notes: list[str] = field(default_factory=list)


def due_work(
    context: Context,
    config: Automation,
    past: Mapping[str, Attempts],
    running: set[Partition],
    now: float,
    held: Callable[[Cell], str | None],
) -> DueWork:
    """Also moves releases on to their next stage. `held` says why a person wants a cell left alone.

    Stale cells are left to `vulnbench backfill`, so that an upgrade or an edit spends nothing unasked. Only
    those of a release count, since its old results are of other weights.
    """
    smoke = smoke_context(context, config)
    tests = admit_releases(smoke, config)
    releases = read_releases(context.workspace)
    states = declared_states(context)
    due = DueWork(is_waiting=bool(running))
    gaps = []
    for each in states:
        if each.state == "stale" and each.model not in releases.at("matrix"):
            due.notes.append(f"{each.cell} is stale, and left to `vulnbench backfill`. {each.reason}")
        elif each.state != "current":
            gaps.append(each)
    unsettled = {model for _, model in running}
    given_up: dict[str | None, list[str]] = defaultdict(list)
    for owner, found in ((smoke, tests), (context, gaps)):
        for partition, members in _by_partition(found).items():
            model, key = partition[1], _key(partition)
            holds = {gap.cell: held(gap.cell) or _hold(owner, gap) for gap in members}
            due.notes += [f"{cell}: {hold}" for cell, hold in holds.items() if hold]
            free = [gap for gap in members if not holds[gap.cell]]
            release = releases.found.get(model or "")
            attempts = past.get(key, Attempts())
            if free and partition not in running:
                attempts = attempts.seeing(free, release.digest if release else "")
            if any(gap.can_run and is_out_of_money(owner, gap.cell) for gap in members) and not free:
                attempts = Attempts()  # a run that the budget stopped is no failed attempt
            due.attempts[key] = attempts
            if owner is context and all(gap.state == "blocked" for gap in members):
                given_up[model] += [f"{gap.cell}: {gap.reason}" for gap in members]
            elif not free or partition in running:
                unsettled.add(model)
            elif (due_at := attempts.next_at(config)) is None:
                given_up[model] += [f"{gap.cell}: {gap.reason}" for gap in free]
                due.notes += [f"{gap.cell}: no attempt is left. {gap.reason}" for gap in free]
            else:
                unsettled.add(model)
                due.is_waiting = True
                if due_at <= now:
                    conditions = [gap.cell.condition for gap in free]
                    due.runs.append(Work(*partition, conditions, owner.settings, attempts))
    ends: dict[Stage, Stage] = {"smoke": "rejected", "matrix": "done"}
    for spec, release in releases.found.items():
        if release.stage in ends and spec not in unsettled:
            set_stage(context.workspace, spec, ends[release.stage], " ".join(given_up[spec]))
            due.notes += announce(context.workspace, spec, ends[release.stage], given_up[spec])
    return due


def _hold(context: Context, gap: CellState) -> str | None:
    return why_held(context, gap.cell) if gap.can_run else gap.reason


def _by_partition(gaps: Sequence[CellState]) -> dict[Partition, list[CellState]]:
    groups = defaultdict(list)
    for gap in gaps:
        groups[gap.cell.target, gap.cell.model].append(gap)
    return groups


def _key(partition: Partition) -> str:
    return "|".join(filter(None, partition))
