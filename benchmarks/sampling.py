"""The calls that `--until-ci` and `--race` make, against those of full runs, over real tools' verdicts."""

import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.ratio import Ratio
from scripts.fetch_test_data import DATA_SETS, FOLDER, fetch
from tests.stats.worlds import SEMGREP, grown, truth
from tests.support import races
from vulnbench_dagster.core.workspace import Workspace

RACES, ORDERS = 300, 1000


def measure() -> Iterator[Ratio]:
    yield from _until_ci()
    with tempfile.TemporaryDirectory() as folder:
        workspace = Workspace(Path(folder))
        java = races.benchmark_java(workspace)
        yield from _races("Semgrep and ZAP", java, races.unlike, 1 / 3)
        yield from _races("near ties", java, races.nearly_tied, 1)
        yield from _races("RealVuln", races.realvuln(workspace, _realvuln()), races.published, 1)


def _until_ci() -> Iterator[Ratio]:
    random, counts = np.random.default_rng(1), list(SEMGREP.values())
    sizes, scores = zip(*(grown(random, SEMGREP, 0.05) for _ in range(ORDERS)), strict=True)
    detail = f"{min(sizes)} to {max(sizes)} in {ORDERS} orders"
    yield Ratio("Cases for ±0.05, replaying Semgrep", np.mean(sizes) / np.sum(counts), 0.25, detail=detail)
    whole = truth("owasp_score", counts)
    held = np.mean([each.low <= whole <= each.high for each in scores])
    yield Ratio("Their coverage, off 95%", abs(held - 0.95), 0.02, detail=f"{held:.1%}")


def _races(name: str, world: races.World, detectors: object, goal: float) -> Iterator[Ratio]:
    kept, shares, sizes = np.array([world.race(seed, detectors) for seed in range(RACES)]).T
    detail = f"{shares.min():.0%} to {shares.max():.0%}"
    yield Ratio(f"Calls to find the best of {races.CELLS} cells, {name}", shares.mean(), goal, detail=detail)
    detail = f"{kept.sum():.0f} of {RACES}; a result holds {sizes.mean():.1f} cells"
    yield Ratio(f"Races that keep the true best, {name}", kept.mean(), 0.95, at_least=True, detail=detail)


def _realvuln() -> Path:
    """The tests' copy has only two detectors."""
    if not (folder := FOLDER / "realvuln-detectors").exists():
        data_set = DATA_SETS["realvuln"]
        more = {f"scan-results/*/*/{name}.json": "scan-results" for name in ("results", "run-1")}
        fetch(replace(data_set, files=data_set.files | more), folder)
    return folder
