"""What Dagster adds to a step. When every result is stored, a run is orchestration and nothing else."""

import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.ratio import Ratio, seconds
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.resources.instance import open_instance

SOURCE_CONDITIONS = ("A1", "A2", "A3", "A4", "A5", "A6", "A7", "A8", "A9", "B1", "B3", "C1", "C3")


def measure() -> Iterator[Ratio]:
    with tempfile.TemporaryDirectory() as scratch:
        command = ["-m", "vulnbench_dagster", "run", "--target", "demo", "--model", "mock", "mock:second"]
        command += ["--condition", *SOURCE_CONDITIONS]
        env = {"VULNBENCH_WORKSPACE": scratch}
        first = seconds(*command, env=env)
        with open_instance(Workspace(Path(scratch))) as instance:
            steps = sum(len(instance.get_run_step_stats(run)) for run in instance.get_run_ids())
        # Without its marks, the command cannot tell that Dagster has nothing to do.
        shutil.rmtree(Path(scratch, ".vulnbench/dagster/history/shown"))
        again = seconds(*command, env=env)
        detail = f"{steps} steps in {again:.1f} s, start-up too; {first:.1f} s with their work"
        yield Ratio("Seconds of orchestration a step", again / steps, 0.3, detail=detail)
