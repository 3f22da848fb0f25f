"""The policies for pairs, and scores before and after a model's cut-off."""

import json
from datetime import date

import pytest

from tests.support.commands import vulnbench
from tests.support.pairs import BUG, flags_the_bug, pairs_target, plain_fix
from tests.support.provider import Status, found
from tests.support.repositories import commit_files
from tests.support.suites import counts, run_cell
from vulnbench_dagster.api.workspace import Workspace
from vulnbench_dagster.core.findings import Finding
from vulnbench_dagster.corpora.corpus import load_corpus
from vulnbench_dagster.corpora.declaring import declare
from vulnbench_dagster.corpora.targets import remember
from vulnbench_dagster.importers.base import Document
from vulnbench_dagster.importers.sarif import Sarif
from vulnbench_dagster.scoring.base import Task
from vulnbench_dagster.scoring.families.pairs import Pairs
from vulnbench_dagster.stats.intervals import unpaired_difference, wilson


def scorer(workspace, target):
    """Takes each side's findings as (file, line, cwe, more), and gives TP and FP."""
    corpus = load_corpus(target, workspace)

    def score(policy, *sides):
        findings = [
            Finding(file=side.prefix + file, line=line, cwes=(cwe,), **dict(*more))
            for side, own in zip(corpus.sides, sides, strict=True)
            for file, line, cwe, *more in own
        ]
        metrics = Pairs().score(Task(corpus.truth, findings, policy)).metrics
        return metrics["tp"], metrics["fp"]

    return score


def test_the_default_policy_and_that_of_openssf(workspace, tmp_path):
    score = scorer(workspace, pairs_target(tmp_path, plain_fix(tmp_path / "a", locations=["find.py:32"])))
    exact, near, far, other = (("find.py", *each) for each in ((32, 89), (22, 89), (21, 89), (32, 79)))
    assert [score("related", [each], []) for each in (near, far, other)] == [(1, 0), (0, 0), (0, 0)]
    assert [score("related", [exact], [each]) for each in (near, far, other)] == [(1, 1), (1, 0), (1, 0)]
    assert [score("ossf", [each], []) for each in (near, other)] == [(0, 0), (1, 0)]
    assert score("ossf", [exact], [("util.py", 1, 89)]) == (1, 1), "the rule has as many alerts as before"
    assert score("ossf", [exact, far], [exact]) == (1, 0)


def test_iris_follows_a_reports_code_flow_into_the_fixed_method(workspace, tmp_path):
    def java(call):
        return {"A.java": f"class A {{\n void read() {{\n  x();\n  {call};\n }}\n void other() {{}}\n}}\n"}

    def flow(line):
        place = {"physicalLocation": {"artifactLocation": {"uri": "A.java"}, "region": {"startLine": line}}}
        result = {"codeFlows": [{"threadFlows": [{"locations": [{"location": place}] * 2}]}]}
        log = {"runs": [{"tool": {"driver": {"name": "CodeQL"}}, "results": [result]}]}
        return {"flow": Sarif().read(Document("a.sarif", json.dumps(log))).findings[0].flow}

    old, new = (commit_files(tmp_path / "a", java(call)) for call in ("open(p)", "open(safe(p))"))
    pair = {"id": "one", "repository": "a", "vulnerable": old, "fixed": new, "cwes": [22]}
    score = scorer(workspace, pairs_target(tmp_path, pair))
    assert flow(3) == {"flow": ("A.java:3",)}
    assert [score("iris", [("B.java", 9, 1, flow(line))], []) for line in (3, 6)] == [(1, 0), (0, 0)]


def test_a_fixed_side_that_was_not_finished_is_not_cleared(workspace, tmp_path, provider):
    provider.script = lambda asked: Status(400) if "SELECT ?" in asked.prompt else flags_the_bug(asked)
    result = run_cell(workspace, pairs_target(tmp_path, plain_fix(tmp_path / "a")), "B3", "local:one")
    assert (result.scorecard.status, counts(result)) == ("incomplete", (1, 1, 0, 0))


def test_nor_is_it_cleared_when_a_bundle_is_scored_again(workspace, tmp_path, provider):
    provider.script = lambda asked: Status(400) if "SELECT ?" in asked.prompt else flags_the_bug(asked)
    run_cell(workspace, target := pairs_target(tmp_path, plain_fix(tmp_path / "a")), "B3", "local:one")
    vulnbench("export", "-o", tmp_path / "a.bundle")
    theirs = Workspace(tmp_path / "theirs")
    theirs.import_bundle(tmp_path / "a.bundle")
    remember(theirs.folders, target)
    [again] = theirs.rescore(policy="ossf")
    assert counts(again.stored) == (1, 1, 0, 0)


def test_the_gap_has_newcombes_interval():
    """Example (a) of Newcombe (1998), method 10."""
    gap = unpaired_difference(wilson(56, 70), wilson(48, 80))
    assert gap == pytest.approx((0.2, 0.0524, 0.3339), abs=1e-4)


def test_a_model_that_knows_only_old_bugs_is_shown_up_by_its_cutoff(workspace, tmp_path, provider):
    days = {f"old{n}": date(2030, 1, 1) for n in range(6)} | {
        f"new{n}": date(2031, 1, n + 1) for n in range(6)
    }
    target = pairs_target(tmp_path, *(plain_fix(tmp_path / "a", name, published=days[name]) for name in days))
    declare(workspace, "fixes", {"ground_truth": target.ground_truth})

    def answer(asked):
        knows = BUG in asked.prompt and ("two" in asked.model or "def old" in asked.prompt)
        return {"findings": [found(89, 32)] * knows}

    provider.script = answer
    for model in ("local:one", "local:two"):
        run_cell(workspace, target, "B3", model)
    vulnbench("models", "add", "local:one", "--cutoff", "2030-01-01")
    said = " ".join(vulnbench("leaderboard", "-o", (output := tmp_path / "out.json")).out.split())
    assert "1.000 on 6 bugs from before its training cut-off of 2030-01-01, and 0.000 on 6 bugs" in said
    assert "so it may remember the older ones" in said
    metrics = next(row["metrics"] for row in json.loads(output.read_text()) if row["model"] == "local:one")
    assert 0 < metrics["cutoff_gap_low"] < metrics["cutoff_gap"] == 1

    compare = ("compare", "local:one", "local:two", "--after-cutoff", "-o", output)
    assert "cut-off of B3 · local:two is not known" in vulnbench(*compare, expect=2).err
    vulnbench("models", "add", "local:two", "--cutoff", "2031-01-02")
    vulnbench(*compare)
    record = json.loads(output.read_text())
    assert [record[key] for key in ("after", "n_cases", "score_a", "score_b")] == ["2031-01-02", 8, 0, 1]
    assert "no case that is known" in vulnbench(*compare, "--after", "2032-01-01", expect=2).err
