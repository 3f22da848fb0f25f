"""Carries out the `vulnbench dataset` commands."""

from pathlib import Path

from vulnbench_dagster.cli.progress import showing_progress
from vulnbench_dagster.cli.terminal import complain, print_table, printable
from vulnbench_dagster.core.errors import VulnbenchError
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.datasets.steps.base import Step
from vulnbench_dagster.pipeline.launch import Launch
from vulnbench_dagster.store.format import check_format


def build(kind: type[Step], plain: bool, **flags: object) -> int:
    workspace = Workspace.current()
    check_format(workspace)
    step = kind.of(
        {name: flag.absolute() if isinstance(flag, Path) else flag for name, flag in flags.items()}
    )
    step.check(workspace)
    # Dagster is slow to import, and bad input needs none of it.
    from vulnbench_dagster.assets.datasets import dataset_key
    from vulnbench_dagster.launcher import launching

    launch, key = Launch(workspace), dataset_key(kind)
    config = {"config": step.model_dump(mode="json", exclude_defaults=True)}
    with showing_progress(plain) as launch.progress, launching(launch) as launcher:
        failures = launcher.materialize([key], ops={key.to_python_identifier(): config})
    if failures:
        raise VulnbenchError(" ".join(failures.values()))
    summary = launch.datasets[kind.makes]
    print_table(summary.columns, summary.rows, plain=plain)
    print(printable(summary.headline))
    for subject, reason in summary.problems.items():
        complain(f"{subject}: {reason}")
    return 1 if summary.problems else 0
