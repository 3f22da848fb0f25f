"""What the sensor should launch now."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from vulnbench_dagster.core.settings import Settings
from vulnbench_dagster.pipeline.automation.announcing import announce
from vulnbench_dagster.pipeline.automation.attempts import Attempts
from vulnbench_dagster.pipeline.automation.config import Automation
from vulnbench_dagster.pipeline.automation.gaps import Gap, find_gaps
from vulnbench_dagster.pipeline.automation.matrix import declared_cells
from vulnbench_dagster.pipeline.automation.releases import Stage, read_releases, set_stage
from vulnbench_dagster.pipeline.automation.smoke import admit_releases, smoke_launch
from vulnbench_dagster.pipeline.automation.spending import why_held
from vulnbench_dagster.pipeline.launch import Launch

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
class Agenda:
    due: list[Work] = field(default_factory=list)
    attempts: dict[str, Attempts] = field(default_factory=dict)
    """Of each partition that has gaps."""
    is_waiting: bool = False
    """Something is running or is due later."""
    notes: list[str] = field(default_factory=list)


def next_agenda(
    launch: Launch, config: Automation, past: Mapping[str, Attempts], running: set[Partition], now: float
) -> Agenda:
    """Also moves releases on to their next stage.

    Stale cells are left to `vulnbench backfill`, so that an upgrade or an edit spends nothing unasked. Only
    those of a release count, since its old results are of other weights.
    """
    smoke = smoke_launch(launch, config)
    tests = admit_releases(smoke, config)
    releases = read_releases(launch.workspace)
    gaps = find_gaps(launch, declared_cells(launch), thorough=releases.at("matrix"))
    agenda = Agenda(is_waiting=bool(running))
    unsettled = {model for _, model in running}
    given_up: dict[str | None, list[str]] = defaultdict(list)
    for owner, found in ((smoke, tests), (launch, gaps)):
        for partition, members in _by_partition(found).items():
            model, key = partition[1], _key(partition)
            holds = {gap.cell: _hold(owner, gap) for gap in members}
            agenda.notes += [f"{cell}: {hold}" for cell, hold in holds.items() if hold]
            free = [gap for gap in members if not holds[gap.cell]]
            release = releases.found.get(model or "")
            attempts = past.get(key, Attempts())
            if free and partition not in running:
                attempts = attempts.seeing(free, release.digest if release else "")
            agenda.attempts[key] = attempts
            if owner is launch and all(gap.state == "blocked" for gap in members):
                given_up[model] += [f"{gap.cell}: {gap.reason}" for gap in members]
            elif not free or partition in running:
                unsettled.add(model)
            elif (due_at := attempts.next_at(config)) is None:
                given_up[model] += [f"{gap.cell}: {gap.reason}" for gap in free]
                agenda.notes += [f"{gap.cell}: no attempt is left. {gap.reason}" for gap in free]
            else:
                unsettled.add(model)
                agenda.is_waiting = True
                if due_at <= now:
                    conditions = [gap.cell.condition for gap in free]
                    agenda.due.append(Work(*partition, conditions, owner.settings, attempts))
    ends: dict[Stage, Stage] = {"smoke": "rejected", "matrix": "done"}
    for spec, release in releases.found.items():
        if release.stage in ends and spec not in unsettled:
            set_stage(launch.workspace, spec, ends[release.stage], " ".join(given_up[spec]))
            agenda.notes += announce(launch.workspace, spec, ends[release.stage], given_up[spec])
    return agenda


def _hold(launch: Launch, gap: Gap) -> str | None:
    return why_held(launch, gap.cell) if gap.can_run else gap.reason


def _by_partition(gaps: Sequence[Gap]) -> dict[Partition, list[Gap]]:
    groups = defaultdict(list)
    for gap in gaps:
        groups[gap.cell.target, gap.cell.model].append(gap)
    return groups


def _key(partition: Partition) -> str:
    return "|".join(filter(None, partition))
