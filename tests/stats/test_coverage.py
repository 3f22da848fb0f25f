"""Seeded simulations: a 95% interval should hold the truth about 95 times in 100. `-s` prints the shares."""

import numpy as np
import pytest

from tests.stats import worlds
from vulnbench_dagster.stats.intervals import difference, estimate, wilson
from vulnbench_dagster.stats.significance import permutation_test

APP_RATES = (0.3, 0.5, 0.7, 0)


def assert_covers(name, estimates_and_truths):
    share = np.mean([found.low <= truth <= found.high for found, truth in estimates_and_truths])
    print(f"{name}: {share:.1%}")
    assert 0.93 <= share <= 0.97


def assert_world_is_covered(name, world, metrics, trials):
    random = np.random.default_rng(1)
    runs = [(estimate(items, metrics), rates) for items, rates in (world(random) for _ in range(trials))]
    for metric in metrics:
        assert_covers(
            f"{name}, {metric}", [(run[metric], worlds.truth(metric, rates)) for run, rates in runs]
        )


@pytest.mark.parametrize(("trials", "rate"), [(50, 0.5), (200, 0.1), (1400, 0.88)])
def test_wilson(trials, rate):
    successes = np.random.default_rng(1).binomial(trials, rate, 4000)
    assert_covers(f"{rate} of {trials}", [(wilson(n, trials), rate) for n in successes])


@pytest.mark.parametrize("share", [0.05, 0.5])
def test_stratified_bootstrap(share):
    metrics = ["owasp_score", "f1", "youden_j", "mcc"]
    assert_world_is_covered(f"{share} of a suite", lambda random: worlds.suite(random, share), metrics, 600)


def test_proportions_of_drawn_cases():
    metrics = ["precision", "recall", "fpr"]
    assert_world_is_covered("300 cases", lambda random: worlds.drawn_cases(random, 300), metrics, 1000)


def test_one_app():
    # Strays must not be drawn in proportion to this draw's bugs. That ties precision's two counts together,
    # takes a fifth off its variance, and makes any binomial interval hold the truth 97 times in 100.
    def world(random):
        return worlds.app(random, random.poisson(70), 0.3, 35), APP_RATES

    assert_world_is_covered("one app", world, ["f1", "f2", "recall", "precision"], 1500)


def test_pooled_apps():
    def world(random):
        return worlds.apps(random, 25), APP_RATES

    assert_world_is_covered("25 apps", world, ["f1", "f2", "recall", "precision"], 600)


def paired(random, chances):
    return worlds.bugs(*random.multinomial(150, chances))


def test_paired_difference():
    random = np.random.default_rng(1)
    runs = [difference(paired(random, [0.5, 0.05, 0.15, 0.3]), "recall") for _ in range(3000)]
    assert_covers("paired difference", [(run, 0.1) for run in runs])


def test_equal_detectors_are_seldom_told_apart():
    random = np.random.default_rng(1)
    claims = [permutation_test(paired(random, [0.4, 0.15, 0.15, 0.3]), "f1") < 0.05 for _ in range(300)]
    assert np.mean(claims) <= 0.06
