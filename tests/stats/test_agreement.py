import random

import pytest

from vulnbench_dagster.stats.agreement import agreement_of


def table(both_yes, missed, false, both_no):
    cells = {(True, True): both_yes, (True, False): missed, (False, True): false, (False, False): both_no}
    answers = [cell for cell, count in cells.items() for _ in range(count)]
    return [(number, *cell) for number, cell in enumerate(answers)]


def test_figures_worked_out_by_hand():
    found = {name: each.value for name, each in agreement_of(table(20, 5, 10, 15)).items()}
    assert found == pytest.approx(
        {"agreement": 0.7, "kappa": 0.4, "missed_matches": 0.2, "false_matches": 0.4}
    )


def test_what_cannot_be_known_is_left_out_and_a_perfect_sample_proves_no_perfect_judge():
    assert agreement_of([]) == {}
    assert set(agreement_of(table(5, 1, 0, 0))) == {"agreement", "missed_matches"}
    assert agreement_of(table(5, 0, 0, 5))["kappa"].low < 0.7


def test_intervals_hold_the_truth_when_mistakes_come_in_clusters():
    dice, held = random.Random(1), 0
    for _ in range(100):
        rates = [dice.choice([0.02, 0.38]) for _ in range(15)]
        answers = [
            (n, yes, yes ^ (dice.random() < rate))
            for n, rate in enumerate(rates)
            for yes in (True, False) * 5
        ]
        kappa = agreement_of(answers)["kappa"]
        held += kappa.low <= 0.6 <= kappa.high
    assert held >= 90
