import random

import pytest
from scipy import stats

from tests.stats import worlds
from vulnbench_dagster.stats.intervals import difference, estimate, wilson

SEMGREP = [item for name, counts in worlds.SEMGREP.items() for item in worlds.items_of(counts, name)]


@pytest.mark.parametrize(("successes", "trials"), [(0, 1), (0, 20), (7, 20), (20, 20), (1248, 1415)])
def test_wilson_agrees_with_scipy(successes, trials):
    expected = stats.binomtest(successes, trials).proportion_ci(method="wilson")
    assert wilson(successes, trials)[1:] == pytest.approx(expected, abs=1e-7)


def test_the_order_of_items_changes_nothing():
    shuffled = random.Random(1).sample(SEMGREP, len(SEMGREP))
    found = estimate(SEMGREP, ["owasp_score", "f1"])
    assert found == estimate(shuffled, ["owasp_score", "f1"])
    assert found["owasp_score"].value == pytest.approx(0.439646, abs=1e-6)


def test_a_perfect_score_on_few_cases_is_not_certain():
    items = [item for name in "abcd" for item in worlds.items_of((3, 0, 0, 3), name)]
    score = estimate(items, ["owasp_score"])["owasp_score"]
    assert score.value == score.high == 1
    assert score.low < 0.85


def test_an_undefined_metric_has_no_interval():
    assert set(estimate(worlds.items_of((0, 0, 5, 0)), ["precision", "recall", "fpr", "mcc"])) == {"recall"}
    assert estimate([], ["recall"]) == {}


def test_apps_that_differ_widen_the_interval():
    def recall(named):
        apps = [worlds.items_of((20, 0, 0, 0) if n % 2 else (0, 0, 20, 0), None, named(n)) for n in range(10)]
        return estimate([item for app in apps for item in app], ["recall"])["recall"]

    assert recall(str).margin > 3 * recall(lambda _: None).margin


def test_pairing_sees_a_gain_that_separate_intervals_hide():
    gain = difference(worlds.bugs(100, 0, 12, 100), "recall")
    assert 0 < gain.low < gain.value == pytest.approx(12 / 212)
    assert gain.value < wilson(100, 212).margin
