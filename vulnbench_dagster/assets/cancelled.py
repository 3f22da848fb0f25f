"""Work that a person has cancelled. The sensor leaves it until a person launches it again."""

from collections.abc import Mapping
from typing import Any

import dagster as dg

from vulnbench_dagster.assets.keys import findings_key, scan_key, scorecard_key
from vulnbench_dagster.conditions.base import Condition
from vulnbench_dagster.core.evaluation import Cell
from vulnbench_dagster.partitions import partition_key

_PARTITION = "dagster/partition"


class Cancelled:
    def __init__(self, instance: dg.DagsterInstance, conditions: Mapping[str, Condition[Any]]) -> None:
        self._instance, self._conditions = instance, conditions
        cancelled = instance.get_runs(dg.RunsFilter(statuses=[dg.DagsterRunStatus.CANCELED]))
        self._runs = {
            key: instance.get_runs(dg.RunsFilter(tags={_PARTITION: key}))
            for key in {run.tags[_PARTITION] for run in cancelled if _PARTITION in run.tags}
        }

    def why_held(self, cell: Cell) -> str | None:
        """A model's cell also waits for a scan that was cancelled, which it would start again."""
        if not (condition := self._conditions.get(cell.condition)):
            return None
        partition = partition_key(cell.target, cell.model)
        deciding = [self._last(partition, key(cell.condition)) for key in (findings_key, scorecard_key)]
        if cell.target in self._runs and (scanner := condition.shared_scanner):
            is_scanned = cell.target in self._instance.get_materialized_partitions(scan_key(scanner.name))
            deciding += [] if is_scanned else [self._last(cell.target, scan_key(scanner.name))]
        for run in deciding:
            if run and run.status == dg.DagsterRunStatus.CANCELED:
                return f"Its run {run.run_id[:8]} was cancelled. Materialize it, or run `vulnbench backfill`."
        return None

    def _last(self, partition: str, key: dg.AssetKey) -> dg.DagsterRun | None:
        """A run with no selection is of a whole job."""
        runs = self._runs.get(partition, [])
        return next((run for run in runs if not run.asset_selection or key in run.asset_selection), None)
