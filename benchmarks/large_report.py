"""`vulnbench report` at 2,100 evaluations, against 210 and against importing dagster. CPU seconds."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.ratio import Ratio, quickest, usage
from benchmarks.studies import write_study

# The numbers of apps and of models, before and after. Each model runs in 21 wirings.
GROWTH = {"models": ((1, 10), (1, 100)), "apps": ((10, 1), (100, 1))}


def _report(apps: int, models: int) -> float:
    with TemporaryDirectory() as folder:
        env = {"VULNBENCH_WORKSPACE": str(write_study(Path(folder), apps, models).root)}
        return usage("-m", "vulnbench_dagster", "report", env=env).cpu_seconds


def measure() -> Iterator[Ratio]:
    for what, sizes in GROWTH.items():
        small, large = (_report(*size) for size in sizes)
        start = quickest(lambda: usage("-c", "import dagster").cpu_seconds, 3)
        yield Ratio(
            f"report at ten times the {what}", large / small, 10, detail=f"{large:.1f} s and {small:.1f} s"
        )
        name = f"report of 2,100 evaluations of many {what}, in imports of dagster"
        yield Ratio(name, large / start, 15, detail=f"{large:.1f} s and {start:.2f} s")
