"""A Celery worker for the instance's run launcher. It needs no settings of its own."""

import os
import sys
from typing import Any

from vulnbench_dagster.core.errors import BadInput
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.resources.instance import open_instance


def work(workspace: Workspace, runs: int) -> None:
    """Returns when the worker is stopped. Its runs find the instance and the workspace in the environment."""
    app = celery_app(workspace)
    from dagster_celery.tasks import create_execute_job_task

    create_execute_job_task(app)
    app.conf.update(
        # A run loads the workspace afresh, and so sees a tool or a SQL asset that was added since the last.
        worker_max_tasks_per_child=1,
        # A busy worker would otherwise reserve a run that an idle one could start.
        worker_disable_prefetch=True,
        # Dagster fails a run whose task it cannot find, and Celery forgets a task after a day.
        result_expires=None,
    )
    app.worker_main(["worker", f"--concurrency={runs}", f"--hostname={os.getpid()}@%h", "--loglevel=INFO"])


def celery_app(workspace: Workspace) -> Any:
    with open_instance(workspace) as instance:
        if app := getattr(instance.run_launcher, "celery", None):
            return app
    raise BadInput(
        "This workspace runs on one machine, and needs no worker. "
        "For several, copy resources/cluster/dagster.yaml over resources/dagster.yaml."
    )


if __name__ == "__main__":
    work(Workspace.current(), int(sys.argv[1]))
