"""`--until-ci` and `--repeats`."""

import csv

import numpy as np
import pytest

from tests.stats.worlds import SEMGREP, at_rates, grown, truth
from tests.support.commands import sql, vulnbench
from tests.support.needs import shared_data
from tests.support.provider import found
from tests.support.results import imported, written
from tests.support.suites import cwe_of, make_suite, number_in, run_cell
from vulnbench_dagster.core.targets import Target
from vulnbench_dagster.store.loading import load_matches

MODEL = "local:one"
SEMGREPS_SCORE = 0.439646


def test_a_model_with_semgreps_verdicts_is_placed_on_a_quarter_of_benchmark_java(
    workspace, provider, tmp_path
):
    labels = shared_data("owasp-java/expectedresults-1.2.csv")
    report = shared_data("owasp-java/semgrep-1.190.json")
    [semgrep] = imported(workspace, Target(name="java", ground_truth=labels), report, "semgrep")
    matches = load_matches(workspace, semgrep.scorecard.scorecard_id)
    flagged = {match.label_id for match in matches if match.outcome in ("TP", "FP")}
    cases = list(csv.reader(labels.read_text().splitlines()))[1:]
    for number, (name, *_) in enumerate(cases):
        (tmp_path / f"{name}.java").write_text(f"// def page_{number}()\n")

    def replay(asked):
        name, _, _, cwe = cases[number_in(asked.prompt)]
        return {"findings": [found(int(cwe))] * (name in flagged)}

    provider.script = replay
    target = Target(name="java", source=tmp_path, ground_truth=labels)
    card = run_cell(workspace, target, "B3", MODEL, until_ci=0.05, blind=False).scorecard
    score, (low, high) = card.metrics["owasp_score"], card.intervals["owasp_score"]
    print(f"{len(provider.asked)} calls: {score:.3f}, from {low:.3f} to {high:.3f}")
    assert len(provider.asked) == sum(card.metrics[name] for name in ("tp", "fp", "fn", "tn")) <= 2740 / 4
    assert score - 0.05 <= low <= SEMGREPS_SCORE <= high <= score + 0.05
    # Small categories have more than their share of the sample, which must not move the pooled ratios.
    for name in ("precision", "recall", "fpr", "f1"):
        assert card.intervals[name][0] <= semgrep.scorecard.metrics[name] <= card.intervals[name][1]


@pytest.mark.parametrize("world", [SEMGREP, at_rates(0.95, 0.06), at_rates(0.2, 0.003)])
def test_stopping_early_keeps_the_coverage(world):
    random, whole = np.random.default_rng(1), truth("owasp_score", list(world.values()))
    sizes, scores = zip(*(grown(random, world, 0.05) for _ in range(500)), strict=True)
    share = np.mean([score.low <= whole <= score.high for score in scores])
    print(f"--until-ci 0.05: {share:.1%}, after {min(sizes)} to {max(sizes)} cases")
    assert 0.93 <= share <= 0.975
    assert max(sizes) <= 2740 / 4


def test_every_table_weighs_an_uneven_sample(provider, tmp_path):
    """sqli has 180 real and 10 safe cases, all flagged. cmdi has 10 of each, none flagged."""
    suite = make_suite(tmp_path / "suite", 210)
    kinds = ["sqli,true,89"] * 180 + ["sqli,false,89", "cmdi,true,78", "cmdi,false,78"] * 10
    header = suite.labels.read_text().splitlines()[0]
    suite.labels.write_text("\n".join([header, *(f"case_{n:03},{kind}" for n, kind in enumerate(kinds, 1))]))
    provider.script = lambda asked: {"findings": [found(89)]}
    sampling = ["--sample", 12, "--config", '{"sample_evenly": true}']
    flags = ["--condition", "B3", "--model", MODEL, "local:two", "--repeats", 2, "--no-blind", *sampling]
    vulnbench("run", *suite.flags, *flags)

    rows, shown = written(tmp_path, "leaderboard")
    rows += written(tmp_path, "combine", MODEL, "local:two")[0] + written(tmp_path, "sweep", MODEL)[0][:1]
    for row in rows:
        assert row["metrics"]["tp"] < 180
        assert [row["metrics"][name] for name in ("precision", "recall", "f1")] == pytest.approx(
            [18 / 19] * 3
        )
    everything = next(line for line in shown.out.splitlines() if "flag everything" in line)
    assert {"0.905", "0.950"} <= set(everything.split())


def test_repeats_show_their_spread(provider, tmp_path):
    seen = []

    def forgetful(asked):
        seen.append(number := number_in(asked.prompt))
        return {"findings": [found(cwe_of(number))] * (number == 1 or (number, seen.count(3)) == (3, 1))}

    provider.script = forgetful
    suite = make_suite(tmp_path / "suite")
    flags = ["--condition", "B3", "--model", MODEL, "--repeats", 3]
    records, ended = written(tmp_path, "run", *suite.flags, *flags)
    assert len(provider.asked) == 3 * suite.size
    assert "3 repeats score 0.250 to 0.500; 1 real bugs found always, 2 found ever" in ended.out
    for record in records:
        for metric in ("owasp_score", "precision", "recall", "f1", "fpr", "youden_j"):
            low, high = record["intervals"][metric]
            assert low <= record["metrics"][metric] <= high > low
    assert sql("SELECT score_low, score_high FROM leaderboard") == [
        pytest.approx(records[0]["intervals"]["owasp_score"])
    ]
