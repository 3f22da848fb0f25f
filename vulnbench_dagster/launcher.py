"""Materializes assets from the command line, on the instance that the UI shows."""

import logging
import warnings
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import dagster as dg

from vulnbench_dagster.assets.jobs import model_assets, target_assets
from vulnbench_dagster.assets.keys import WAREHOUSE, findings_key, scan_key, scorecard_key
from vulnbench_dagster.assets.warehouse import table_key
from vulnbench_dagster.core.errors import VulnbenchError
from vulnbench_dagster.core.evaluation import Cell
from vulnbench_dagster.core.scorecard import Result
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.corpora.targets import known_targets, remember
from vulnbench_dagster.declarations.axes import declared_models
from vulnbench_dagster.definitions import build
from vulnbench_dagster.partitions import partition_key, register
from vulnbench_dagster.pipeline.failures import record_failure
from vulnbench_dagster.pipeline.launch import Launch
from vulnbench_dagster.resources.instance import dagster_home, open_instance, storage_errors
from vulnbench_dagster.resources.launch import run_config
from vulnbench_dagster.store.derived import read_queries
from vulnbench_dagster.store.publisher import publish


@dataclass(frozen=True)
class Launcher:
    launch: Launch
    instance: dg.DagsterInstance
    job: dg.JobDefinition

    def register(self, targets: Sequence[str] = (), models: Sequence[str] = ()) -> None:
        with self.launch.workspace.lock("dagster"):
            register(self.instance, targets, models)

    def materialize(
        self,
        assets: Sequence[dg.AssetKey],
        partition: str | None = None,
        ops: Mapping[str, object] | None = None,
    ) -> dict[str, str]:
        """One run; `ops` is the configuration of its steps. Returns why each failed step failed."""
        quiet = {"console": {"config": {"log_level": "DEBUG" if _is_debugging() else "CRITICAL"}}}
        result = self.job.execute_in_process(
            run_config=run_config(self.launch.settings) | {"loggers": quiet, "ops": ops or {}},
            instance=self.instance,
            asset_selection=assets,
            partition_key=partition,
            tags={"vulnbench/launched_by": "command"},
            raise_on_error=False,
        )
        failures = {event.step_key or "": _reason(event) for event in result.get_step_failure_events()}
        if any(
            reason.startswith(("DagsterExecutionInterrupted", "KeyboardInterrupt"))
            for reason in failures.values()
        ):
            raise KeyboardInterrupt
        return failures if failures or result.success else {"": f"Dagster run {result.run_id} failed."}

    def publish(self) -> None:
        """A broken SQL asset is reported and fails nothing else."""
        failures = self.materialize([WAREHOUSE, *map(table_key, read_queries(self.launch.workspace))])
        if reason := failures.get(WAREHOUSE.to_python_identifier()):
            raise VulnbenchError(reason)
        for reason in failures.values():
            self.launch.progress.say(reason)


@contextmanager
def launching(launch: Launch) -> Iterator[Launcher]:
    """Publishes the database when the block ends, also after Ctrl-C."""
    with warnings.catch_warnings(), storage_errors(), open_instance(launch.workspace) as instance:
        warnings.filterwarnings("ignore", module="dagster|vulnbench_dagster")
        for target in launch.targets.values():
            remember(launch.workspace, target)
        job = build(launch.workspace, launch).resolve_implicit_global_asset_job_def()
        launcher = Launcher(launch, instance, job)
        try:
            yield launcher
        except BaseException:
            with suppress(VulnbenchError, OSError):
                publish(launch.workspace)
            raise
        launcher.publish()


def prepare_ui(workspace: Workspace) -> Path:
    """Put the known targets and models on their axes, and return the instance's folder."""
    with open_instance(workspace) as instance, workspace.lock("dagster"):
        register(instance, known_targets(workspace), declared_models(workspace))
    return dagster_home(workspace)


def run_cells(launch: Launch, cells: Sequence[Cell]) -> list[Result]:
    with launching(launch) as launcher:
        return materialize_cells(launcher, cells)


def materialize_cells(launcher: Launcher, cells: Sequence[Cell]) -> list[Result]:
    """One run for each target, then one for each target and model: Dagster cannot mix the two."""
    launch = launcher.launch
    launcher.register([cell.target for cell in cells], [cell.model for cell in cells if cell.model])
    runs: dict[tuple[str, str | None], list[Cell]] = defaultdict(list)
    for cell in cells:
        runs[cell.target, None].append(cell)
        if cell.model:
            runs[cell.target, cell.model].append(cell)
    for (target, model), members in runs.items():
        chosen = [launch.condition(name) for name in dict.fromkeys(cell.condition for cell in members)]
        assets = model_assets(chosen) if model else target_assets(chosen)
        failures = launcher.materialize(assets, partition_key(target, model))
        for cell in members:
            if cell.model == model and cell not in launch.results:
                launch.results[cell] = [record_failure(launch, cell, _cause(launch, cell, failures))]
    return [result for cell in cells for result in launch.results[cell]]


def _cause(launch: Launch, cell: Cell, failures: dict[str, str]) -> str:
    scanner = launch.condition(cell.condition).scanner
    own = [
        findings_key(cell.condition),
        scorecard_key(cell.condition),
        *([scan_key(scanner.name)] if scanner else []),
    ]
    reasons = [failures[step] for key in own if (step := key.to_python_identifier()) in failures]
    return next(iter([*reasons, *failures.values()]), "Its steps did not run.")


def _reason(event: dg.DagsterEvent) -> str:
    failure = event.step_failure_data
    if failure.user_failure_data and failure.user_failure_data.description:
        return failure.user_failure_data.description
    error = failure.error and (failure.error.cause or failure.error)
    return f"{error.cls_name}: {error.message.partition(': ')[2].strip()}" if error else "unknown"


def _is_debugging() -> bool:
    return logging.getLogger("vulnbench_dagster").isEnabledFor(logging.DEBUG)
