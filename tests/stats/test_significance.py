import pytest
from scipy import stats

from tests.stats.worlds import bugs
from vulnbench_dagster.stats.items import Item
from vulnbench_dagster.stats.significance import holm, mcnemar, permutation_test


@pytest.mark.parametrize(("a", "b"), [(0, 1), (0, 6), (3, 12), (9, 9), (979, 586)])
def test_mcnemar_is_the_exact_binomial_test(a, b):
    assert mcnemar(a, b) == mcnemar(b, a) == pytest.approx(stats.binomtest(a, a + b).pvalue, rel=1e-9, abs=0)


def test_no_flips_are_no_evidence():
    assert mcnemar(0, 0) == permutation_test(bugs(5, 0, 0, 5), "f1") == 1


@pytest.mark.parametrize(
    ("a", "b", "within"), [(4, 12, 1e-9), (0, 40, 1e-9), (1000, 1090, 0.1), (1000, 1030, 0.1)]
)
def test_the_permutation_test_of_recall_is_mcnemars(a, b, within):
    assert permutation_test(bugs(30, a, b, 0), "recall") == pytest.approx(mcnemar(a, b), rel=within, abs=0)


def test_a_plain_win_outlasts_the_correction_for_thousands_and_is_never_overstated():
    assert mcnemar(1000, 1400) < permutation_test(bugs(30, 1000, 1400, 0), "recall") < 0.05 / 10_000


def test_whole_clusters_trade_together():
    items = [Item("real", (0, 1), cluster=str(app)) for app in range(6) for _ in range(app + 2)]
    assert permutation_test(items, "recall") == pytest.approx(2 / 2**6)


def test_strays_count_in_the_permutation_test():
    assert permutation_test(bugs(30, 0, 0, 10) + [Item("stray", (1, 0))] * 25, "f1") < 0.001


def test_holm_steps_down_and_never_reorders():
    assert holm([0.04, 0.01, 0.03, 0.005]) == pytest.approx([0.06, 0.03, 0.06, 0.02])
    assert holm([0.9, 0.8]) == [1, 1]
    assert holm([]) == []
