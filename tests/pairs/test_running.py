"""Detectors on a target of pairs: what they are shown, what that costs, and what they score."""

import json
import re
import shutil

import pytest

from tests.support.commands import vulnbench
from tests.support.pairs import (
    BUG,
    declare_scanners,
    flags_the_bug,
    pairs_target,
    plain_fix,
    telling_fix,
)
from tests.support.repositories import commit_files
from tests.support.suites import counts, run_cell


def files_shown(provider):
    return sorted(re.search("File: (.*)", asked.prompt)[1] for asked in provider.asked)


@pytest.mark.parametrize("located", [{}, {"locations": ["app/db.py:32"]}])
def test_an_exact_rule_scores_1_and_flagging_everything_0_through_a_rename(workspace, tmp_path, located):
    target = pairs_target(tmp_path, plain_fix(tmp_path / "a"), telling_fix(tmp_path / "b") | located)
    declare_scanners(workspace, exact=BUG, sink="db.execute", everything=" ")
    exact, sink, everything = (run_cell(workspace, target, name) for name in ("exact", "sink", "everything"))
    assert (counts(exact), counts(sink), counts(everything)) == ((2, 0, 0, 2), (2, 2, 0, 0), (2, 2, 0, 0))
    for result, score in ((exact, 1), (sink, 0), (everything, 0)):
        assert (result.scorecard.metrics["youden_j"], result.scorecard.metrics["both_right"]) == (
            score,
            score,
        )
    assert "On each side it was given the whole tree." in exact.scorecard.notes


def test_semgrep_scans_each_side_alone(workspace, tmp_path):
    rule = {"id": "r", "languages": ["python"], "severity": "ERROR", "message": "m"}
    rule |= {"pattern": 'db.execute("..." + $X)', "metadata": {"cwe": "CWE-89"}}
    (workspace.root / "rule.yaml").write_text(json.dumps({"rules": [rule]}))
    target = pairs_target(tmp_path, telling_fix(tmp_path / "a"))
    knobs = {"semgrep_ruleset": "rule.yaml"}
    assert counts(run_cell(workspace, target, "B1", knobs=knobs)) == (1, 0, 0, 1)
    triaged = run_cell(workspace, target, "C1", "mock", knobs)
    assert (triaged.scorecard.status, triaged.evaluation.n_calls) == ("complete", 1)


@pytest.mark.parametrize("blind", [False, True])
def test_nothing_tells_a_model_its_side_and_an_equal_file_is_paid_once(workspace, tmp_path, provider, blind):
    pair = telling_fix(tmp_path / "a")
    provider.script = flags_the_bug
    target = pairs_target(tmp_path, pair)
    result = run_cell(workspace, target, "B3", "local:one", {"whole_tree": True}, blind=blind)
    assert (result.scorecard.status, counts(result)) == ("complete", (1, 0, 0, 1))
    assert files_shown(provider) == ["app/db.py", "app/db.py", "app/util.py", "tests/test_db.py"]
    sent = json.dumps([asked.body for asked in provider.asked])
    for word in ("TELLS", "CVE-", "safe_queries", "fixed/", pair["vulnerable"][:7], pair["fixed"][:7]):
        assert word not in sent


def test_a_model_that_reads_single_files_gets_those_at_the_fix(workspace, tmp_path, provider):
    commit_files(tmp_path / "a", {f"far/away_{number}.py": f"y = {number}\n" for number in range(9)})
    target = pairs_target(tmp_path, plain_fix(tmp_path / "a"))
    near = run_cell(workspace, target, "B3", "local:one")
    assert len(provider.asked) == 5
    assert {"find.py", "util.py"} < set(files_shown(provider))
    assert "it read the changed files and a few beside them" in " ".join(near.scorecard.notes)
    run_cell(workspace, target, "B3", "local:one", {"whole_tree": True})
    assert len(provider.asked) == 12


@pytest.mark.parametrize("condition", ["A1", "A4", "A9", "A10", "D1"])
def test_conditions_of_several_steps_run_on_pairs(workspace, tmp_path, condition):
    result = run_cell(workspace, pairs_target(tmp_path, plain_fix(tmp_path / "a")), condition, "mock")
    assert (result.scorecard.status, sum(counts(result))) == ("complete", 2)


def test_a_sample_keeps_both_sides_of_its_pairs(workspace, tmp_path, provider):
    provider.script = flags_the_bug
    target = pairs_target(tmp_path, *(plain_fix(tmp_path / "a", name) for name in ("one", "two", "three")))
    assert counts(run_cell(workspace, target, "B3", "local:one", {"sample_files": 2})) == (2, 0, 0, 2)
    assert len(list((workspace.state / "pairs" / "clones").iterdir())) == 1


def test_a_bad_commit_or_a_moved_repository_costs_only_its_pair(workspace, tmp_path):
    good, moved = plain_fix(tmp_path / "a", "good"), plain_fix(tmp_path / "b", "moved")
    shutil.move(tmp_path / "b", tmp_path / "elsewhere")
    target = pairs_target(tmp_path, good, moved, good | {"id": "typo", "fixed": "1234567"})
    ended = vulnbench("targets", "add", "fixes", "--ground-truth", target.ground_truth)
    said = " ".join((ended.out + ended.err).split())
    assert re.search(r"The pair typo is left out\. \S+ has no commit 1234567", said)
    assert re.search(r"The pair moved is left out\. .*does not appear to be a git repository", said)

    # It stays out for the next detector too, until the target is declared again.
    shutil.move(tmp_path / "elsewhere", tmp_path / "b")
    result = run_cell(workspace, target, "B3", "mock")
    assert (result.scorecard.status, result.scorecard.metrics["pairs"]) == ("complete", 1)
    assert "The pair moved is left out" in " ".join(result.scorecard.notes)
    vulnbench("targets", "add", "fixes")
    assert run_cell(workspace, target, "B3", "mock").scorecard.metrics["pairs"] == 2


@pytest.mark.parametrize(
    ("fault", "said"),
    [
        ({"locations": ["find.py:900"]}, "find.py:900 is outside the file's 32 lines"),
        ({"locations": ["lost.py:1"]}, "lost.py is no text file of commit"),
        ({"locations": ["../find.py:1"]}, "is no file, file:line"),
        ({"fixed": "main"}, "fixed"),
        ({"location": "find.py:3"}, "location"),
    ],
)
def test_a_wrong_declaration_is_refused_with_the_pairs_name(tmp_path, fault, said):
    target = pairs_target(tmp_path, plain_fix(tmp_path / "a", id="CVE-1", **fault))
    ended = vulnbench("targets", "add", "fixes", "--ground-truth", target.ground_truth, expect=2)
    assert "pair CVE-1: " in (text := " ".join(ended.err.split()))
    assert said in text
