"""The commands that do no work in Dagster, as whole processes, against importing it."""

import tempfile
from collections.abc import Iterator

from benchmarks.ratio import Ratio, quickest, seconds

COMMANDS = (["--help"], ["list"], ["sql", "SELECT condition, model, score FROM leaderboard"])


def measure() -> Iterator[Ratio]:
    with tempfile.TemporaryDirectory() as workspace:
        env = {"VULNBENCH_WORKSPACE": workspace}
        seconds("-m", "vulnbench_dagster", "demo", env=env)
        importing = quickest(lambda: seconds("-c", "import dagster"))
        for words in COMMANDS:
            taken = quickest(lambda words=words: seconds("-m", "vulnbench_dagster", *words, env=env))
            detail = f"{taken:.2f} s; the import takes {importing:.2f} s"
            yield Ratio(
                f"vulnbench {words[0]}, against importing dagster", taken / importing, 1 / 3, detail=detail
            )
