"""Materializes assets in the caller's process, on the instance that the UI shows."""

import logging
import uuid
import warnings
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import TypeVar

import dagster as dg

from vulnbench_dagster.assets.jobs import model_assets, target_assets
from vulnbench_dagster.assets.keys import WAREHOUSE, findings_key, scan_key, scorecard_key
from vulnbench_dagster.assets.refreshing import REFRESHING, refresh_steps
from vulnbench_dagster.core.errors import VulnbenchError
from vulnbench_dagster.core.evaluation import Cell, Evaluation
from vulnbench_dagster.core.scorecard import Result
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.corpora.targets import known_targets, remember
from vulnbench_dagster.definitions import build
from vulnbench_dagster.engine.cells import record_failure
from vulnbench_dagster.engine.context import Context
from vulnbench_dagster.imports.submissions import Submission
from vulnbench_dagster.partitions import never_shown, partition_key, register
from vulnbench_dagster.partitions.adoption import synchronize
from vulnbench_dagster.plumbing.interrupts import heeding_interrupts
from vulnbench_dagster.resources.instance import dagster_home, open_instance, storage_errors
from vulnbench_dagster.resources.launch import Launch, run_config
from vulnbench_dagster.store.publisher import publish

T = TypeVar("T")
_INTERRUPTS = ("DagsterExecutionInterrupted", "KeyboardInterrupt")
_NEEDED_AT_THE_END = ("store.frames", "reports.page.writing")


@dataclass(frozen=True)
class Ran:
    """What one Dagster run came to."""

    values: list[object]
    failures: dict[str, str]
    """Why each failed step failed."""

    def of(self, kind: type[T]) -> list[T]:
        return [value for value in self.values if isinstance(value, kind)]

    def check(self) -> None:
        if self.failures:
            raise VulnbenchError(" ".join(self.failures.values()))


@dataclass(frozen=True)
class Launcher:
    context: Context
    instance: dg.DagsterInstance
    job: dg.JobDefinition
    inbox: list[object]
    """Where the steps of the present run leave their values."""

    def register(self, targets: Sequence[str] = (), models: Sequence[str] = ()) -> None:
        with self.context.workspace.lock("dagster"):
            register(self.instance, targets, models)

    def materialize(
        self,
        assets: Sequence[dg.AssetKey],
        partition: str | None = None,
        ops: Mapping[str, object] | None = None,
        run_id: str | None = None,
    ) -> Ran:
        """One run; `ops` is the configuration of its steps."""
        self.inbox.clear()
        quiet = {"console": {"config": {"log_level": "DEBUG" if _is_debugging() else "CRITICAL"}}}
        with self._cancelled_by_interrupt(run_id := run_id or str(uuid.uuid4())), heeding_interrupts():
            result = self.job.execute_in_process(
                run_config=run_config(self.context.settings) | {"loggers": quiet, "ops": ops or {}},
                instance=self.instance,
                asset_selection=assets,
                partition_key=partition,
                run_id=run_id,
                tags={"vulnbench/launched_by": "command"},
                raise_on_error=False,
            )
            failures = {event.step_key or "": _reason(event) for event in result.get_step_failure_events()}
            if any(reason.startswith(_INTERRUPTS) for reason in failures.values()):
                raise KeyboardInterrupt
        if not (failures or result.success):
            failures = {"": f"Dagster run {result.run_id} failed."}
        return Ran(list(self.inbox), failures)

    @contextmanager
    def _cancelled_by_interrupt(self, run_id: str) -> Iterator[None]:
        """Dagster calls such a run failed, and the sensor would take up what a person has just stopped."""
        try:
            yield
        except KeyboardInterrupt:
            if (run := self.instance.get_run_by_id(run_id)) and not run.is_success:
                self.instance.report_run_canceled(run, "The command was interrupted.")
            raise

    def refresh(self, *, save: bool = False) -> Ran:
        """Raises when the database cannot be published. Any other step fails only itself."""
        with self.context.workspace.lock(REFRESHING):
            assets, ops = refresh_steps(self.context.workspace, save=save)
            ran = self.materialize(assets, ops=ops)
        if reason := ran.failures.get(WAREHOUSE.to_python_identifier()):
            raise VulnbenchError(reason)
        return ran


@contextmanager
def _opened(context: Context, submissions: Sequence[Submission] = ()) -> Iterator[Launcher]:
    workspace = context.workspace
    with warnings.catch_warnings(), storage_errors(), open_instance(workspace) as instance:
        warnings.filterwarnings("ignore", module="dagster|vulnbench_dagster")
        for target in context.targets.values():
            remember(workspace, target)
        inbox: list[object] = []
        job = build(
            workspace, Launch(context, submissions, inbox.extend)
        ).resolve_implicit_global_asset_job_def()
        yield Launcher(context, instance, job, inbox)


@contextmanager
def launching(context: Context, submissions: Sequence[Submission] = ()) -> Iterator[Launcher]:
    """Publishes the database when the block ends, also after Ctrl-C."""
    with _opened(context, submissions) as launcher:
        try:
            yield launcher
        except BaseException:
            with suppress(Exception):  # Ctrl-C may have cut an import short, and the next command publishes
                publish(context.workspace)
            raise
        for reason in launcher.refresh().failures.values():
            context.progress.say(reason)


def refresh(context: Context, *, save: bool = False) -> Ran:
    """Renews the database, the standings and the report, and runs nothing else."""
    with _opened(context) as launcher:
        return launcher.refresh(save=save)


def prepare_ui(workspace: Workspace) -> Path:
    """Put the known targets and models on their axes, and return the instance's folder."""
    with open_instance(workspace) as instance:
        synchronize(instance, workspace)
        with workspace.lock("dagster"):
            register(instance, never_shown(instance, "target", known_targets(workspace)))
    return dagster_home(workspace)


def run_targets(
    context: Context,
    assets: Sequence[dg.AssetKey],
    ops: Mapping[str, Mapping[str, object]],
    submissions: Sequence[Submission] = (),
) -> dict[str, Ran]:
    """One run for each target in `ops`."""
    with launching(context, submissions) as launcher:
        launcher.register(targets=list(ops))
        return {target: launcher.materialize(assets, target, steps) for target, steps in ops.items()}


def run_cells(context: Context, cells: Sequence[Cell]) -> list[Result]:
    """One run for each target, then one for each target and model: Dagster cannot mix the two."""
    runs: dict[tuple[str, str | None], list[Cell]] = defaultdict(list)
    for cell in cells:
        runs[cell.target, None].append(cell)
        if cell.model:
            runs[cell.target, cell.model].append(cell)
    results: dict[Cell, list[Result]] = {}
    with launching(context) as launcher:
        if context.head_start:  # the wait for it is spare time
            for name in _NEEDED_AT_THE_END:
                import_module(f"vulnbench_dagster.{name}")
        launcher.register([cell.target for cell in cells], [cell.model for cell in cells if cell.model])
        for (target, model), members in runs.items():
            chosen = [context.condition(name) for name in dict.fromkeys(cell.condition for cell in members)]
            assets = model_assets(chosen) if model else target_assets(chosen)
            begun = context.head_start
            run_id = begun.run_id if begun and model and begun.cell in members else None
            ran = launcher.materialize(assets, partition_key(target, model), run_id=run_id)
            results |= {cell: _results_of(context, cell, ran) for cell in members if cell.model == model}
    return [result for cell in cells for result in results[cell]]


def _results_of(context: Context, cell: Cell, ran: Ran) -> list[Result]:
    """No cell goes missing from a run: one whose steps gave nothing is a failure."""
    if results := [each for each in ran.of(Result) if each.evaluation.cell == cell]:
        return results
    scanner = context.condition(cell.condition).scanner
    own = [
        findings_key(cell.condition),
        scorecard_key(cell.condition),
        *([scan_key(scanner.name)] if scanner else []),
    ]
    reasons = [ran.failures[step] for key in own if (step := key.to_python_identifier()) in ran.failures]
    reason = next(iter([*reasons, *ran.failures.values()]), "Its steps did not run.")
    return [
        record_failure(context, cell, reason, store=all(each.cell != cell for each in ran.of(Evaluation)))
    ]


def _reason(event: dg.DagsterEvent) -> str:
    failure = event.step_failure_data
    if failure.user_failure_data and failure.user_failure_data.description:
        return failure.user_failure_data.description
    error = failure.error and (failure.error.cause or failure.error)
    return f"{error.cls_name}: {error.message.partition(': ')[2].strip()}" if error else "unknown"


def _is_debugging() -> bool:
    return logging.getLogger("vulnbench_dagster").isEnabledFor(logging.DEBUG)
