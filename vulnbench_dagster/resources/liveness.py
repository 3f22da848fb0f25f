"""Tells a run that was killed from one that is still at work. Dagster alone would show both as started."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import dagster as dg
from filelock import FileLock, Timeout

from vulnbench_dagster.core.evaluation import new_id
from vulnbench_dagster.core.workspace import Workspace


@contextmanager
def attending(workspace: Workspace, run_id: str) -> Iterator[None]:
    """Marks the run as worked on. A mark whose lock is free was left by a process that died."""
    mark = workspace.folder("running") / f"{run_id}.{new_id()}.run"
    with FileLock(mark.with_suffix(".lock")):
        mark.touch()
        try:
            yield
        finally:
            _erase(mark)


def fail_killed_runs(instance: dg.DagsterInstance, workspace: Workspace) -> None:
    for mark in workspace.folder("running").glob("*.run"):
        with suppress(Timeout), FileLock(mark.with_suffix(".lock"), timeout=0):
            if mark.exists():
                run_id = mark.name.partition(".")[0]
                if (run := instance.get_run_by_id(run_id)) and not run.is_finished:
                    instance.report_run_failed(run, "The process of this run was killed.")
                with workspace.lock("pools"):
                    instance.event_log_storage.free_concurrency_slots_for_run(run_id)
            _erase(mark)


def _erase(mark: Path) -> None:
    mark.unlink(missing_ok=True)
    mark.with_suffix(".lock").unlink(missing_ok=True)
