"""Turns the work that is due into run requests, as far as order and pools allow."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import dagster as dg

from vulnbench_dagster.assets.jobs import model_assets, target_assets
from vulnbench_dagster.assets.keys import FILL_MODEL, FILL_TARGET
from vulnbench_dagster.automation.due import DueWork, Partition, Work
from vulnbench_dagster.conditions.base import Condition
from vulnbench_dagster.core.fingerprint import fingerprint
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.partitions import partition_key, register
from vulnbench_dagster.resources.launch import run_config
from vulnbench_dagster.resources.pools import pool_limit, pool_of

_UNFINISHED = ("QUEUED", "NOT_STARTED", "STARTING", "STARTED", "CANCELING")


def running_partitions(instance: dg.DagsterInstance) -> set[Partition]:
    runs = instance.get_runs(dg.RunsFilter(statuses=[dg.DagsterRunStatus[name] for name in _UNFINISHED]))
    return {
        (run.tags.get("dagster/partition/target", key), run.tags.get("dagster/partition/model"))
        for run in runs
        if (key := run.tags.get("dagster/partition"))
    }


@dataclass
class Dispatch:
    workspace: Workspace
    instance: dg.DagsterInstance
    loaded: Mapping[str, Condition[Any]]
    """The conditions that the code location has assets for."""
    running: set[Partition]
    prepared: set[str]
    """Assets of targets that were asked for on behalf of model cells. Each is asked for once."""

    def requests(self, due: DueWork, now: float) -> list[dg.RunRequest]:
        """Notes each launch in the attempts. A target's own run goes before those of its models."""
        requests = []
        for work in sorted(due.runs, key=lambda work: work.model is not None):
            if new := [name for name in work.conditions if name not in self.loaded]:
                due.notes.append(f"Reload the code location: it does not have {', '.join(new)} yet.")
            chosen = [self.loaded[name] for name in work.conditions if name in self.loaded]
            if not chosen or (work.target, None) in self.running:
                continue
            if work.model and (absent := self._absent(work.target, target_assets(chosen))):
                requests.append(self._request(work, None, absent))
            elif self._has_room(work.model):
                due.attempts[work.key] = work.attempts.launched(now)
                assets = model_assets(chosen) if work.model else target_assets(chosen)
                requests.append(self._request(work, work.model, assets))
        return requests

    def _absent(self, target: str, assets: Sequence[dg.AssetKey]) -> list[dg.AssetKey]:
        unasked = {
            key: mark for key in assets if (mark := fingerprint(target, key.path)) not in self.prepared
        }
        self.prepared.update(unasked.values())
        return [key for key in unasked if target not in self.instance.get_materialized_partitions(key)]

    def _has_room(self, model: str | None) -> bool:
        """A run that could only wait for its provider would keep other providers' runs in the queue."""
        pool = pool_of(self.workspace, model)
        limit = pool_limit(self.instance, pool) if pool else None
        return (
            limit is None
            or Counter(pool_of(self.workspace, other) for _, other in self.running)[pool] < limit
        )

    def _request(self, work: Work, model: str | None, assets: Sequence[dg.AssetKey]) -> dg.RunRequest:
        register(self.instance, [work.target], filter(None, [model]))
        self.running.add((work.target, model))
        return dg.RunRequest(
            job_name=FILL_MODEL if model else FILL_TARGET,
            partition_key=partition_key(work.target, model),
            asset_selection=assets,
            run_config=run_config(work.settings),
            tags={"vulnbench/attempt": str(work.attempts.count + 1)},
        )
