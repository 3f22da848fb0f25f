"""Declares a small matrix in a workspace, and drives its sensor without a daemon."""

import json

import dagster as dg

from vulnbench_dagster.definitions import build
from vulnbench_dagster.resources.instance import open_instance


def declare(workspace, suite, conditions=("B3",), models=(), automation="", knobs=None):
    workspace.partitions.mkdir(exist_ok=True)
    workspace.resources.mkdir(exist_ok=True)
    places = f"source = {json.dumps(str(suite.source))}\nground_truth = {json.dumps(str(suite.labels))}\n"
    (workspace.partitions / "targets.toml").write_text(f"[suite]\n{places}")
    (workspace.partitions / "models.toml").write_text("".join(f'["{spec}"]\n' for spec in models))
    values = "".join(f"{name} = {json.dumps(str(value))}\n" for name, value in (knobs or {}).items())
    (workspace.partitions / "conditions.toml").write_text(
        f"enabled = {json.dumps(list(conditions))}\n[knobs]\n{values}"
    )
    (workspace.resources / "automation.toml").write_text(f"retry_seconds = 0\n{automation}")


def price(workspace, *specs, dollars_a_call=0.01):
    """A call of the stand-in provider has 100 input tokens."""
    workspace.resources.mkdir(exist_ok=True)
    rates = f"input = {dollars_a_call * 10_000}\noutput = 0\n"
    (workspace.resources / "prices.toml").write_text("".join(f'["{spec}"]\n{rates}' for spec in specs))


class Daemon:
    """What Dagster's daemon does, one tick at a time and in this process."""

    def __init__(self, workspace):
        self.instance = open_instance(workspace)
        self.definitions = build(workspace)
        self.cursor = None
        self.skipped = None

    def requests(self):
        context = dg.build_sensor_context(
            instance_ref=self.instance.get_ref(), cursor=self.cursor, definitions=self.definitions
        )
        tick = self.definitions.resolve_sensor_def("fill_matrix").evaluate_tick(context)
        self.cursor, self.skipped = tick.cursor or self.cursor, tick.skip_message
        return tick.run_requests or []

    def tick(self):
        """Runs what the sensor asks for. Returns the partition and the steps of each run."""
        launched = []
        for request in self.requests():
            self.definitions.resolve_job_def(request.job_name).execute_in_process(
                run_config=request.run_config | {"loggers": {"console": {"config": {"log_level": "ERROR"}}}},
                instance=self.instance,
                partition_key=request.partition_key,
                asset_selection=request.asset_selection,
                raise_on_error=False,
            )
            steps = {key.to_user_string() for key in request.asset_selection}
            launched.append((str(request.partition_key), steps))
        return launched

    def settle(self):
        launched = []
        for _ in range(12):
            if not (runs := self.tick()):
                return launched
            launched += runs
        raise AssertionError(f"the sensor never rests: {launched}")
