"""Seeded races over real verdicts. `make benchmarks ONLY=sampling` runs more, in more worlds."""

import numpy as np

from tests.support import races


def test_the_true_best_is_kept_and_most_calls_are_saved(workspace):
    world = races.benchmark_java(workspace)
    kept, share, _ = np.mean([world.race(seed, races.unlike) for seed in range(20)], axis=0)
    assert kept >= 0.95
    assert share < 0.45
    assert np.mean([world.race(seed, races.nearly_tied)[0] for seed in range(20)]) >= 0.95
