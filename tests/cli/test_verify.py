import json
import shutil

import pytest
from dagster import AssetCheckKey, AssetKey

from tests.support.commands import sql, vulnbench
from tests.support.contracts import CONTRACTS, case, write_cases
from tests.support.needs import program
from tests.support.suites import run_cell
from vulnbench_dagster.core.contract_classes import LITMUS
from vulnbench_dagster.core.targets import Target
from vulnbench_dagster.corpora import proving
from vulnbench_dagster.corpora.targets import find_target
from vulnbench_dagster.resources.instance import open_instance


def last_check(workspace):
    with open_instance(workspace) as instance:
        key = AssetCheckKey(AssetKey("proofs"), "proofs_hold")
        check = instance.get_latest_asset_check_evaluation_record(key).evaluation
    return check.passed, check.severity.value


def test_the_eight_bundled_cases_and_their_twins_are_proven(workspace, tmp_path):
    program("forge")
    before = run_cell(workspace, find_target(workspace, "demo-contracts"), "B3", "mock").scorecard
    assert "Labels proven: 0 of 16. `vulnbench verify` runs their proofs." in before.notes

    ended = vulnbench("verify", "-o", tmp_path / "proofs.json")

    assert "16 proven, 0 failed, 0 not run" in ended.out
    assert len(json.loads((tmp_path / "proofs.json").read_text())) == 16
    proven = sql("""
        SELECT category, proofs.vulnerable FROM proofs JOIN labels USING (target, label_hash, label_id)
        WHERE status = 'proven' AND tool_versions->>'forge' IS NOT NULL""")
    assert sorted(proven) == sorted((name, real) for name in LITMUS for real in (True, False))
    assert last_check(workspace)[0]
    assert sql("SELECT labels_proven, tp FROM leaderboard") == [(16, before.metrics["tp"])]


def test_a_failed_proof_fails_the_check_and_counts_only_for_the_code_that_it_ran_on(workspace, tmp_path):
    program("forge")
    checkout = shutil.copytree(CONTRACTS, tmp_path / "checkout")
    twin = checkout / "src/Cedar.sol"
    mended = twin.read_text()
    twin.write_text((checkout / "src/Larch.sol").read_text().replace("Larch", "Cedar"))
    whole = Target(name="whole", ground_truth=checkout)

    ended = vulnbench("verify", "--ground-truth", checkout, "--only", "case001", expect=1)

    assert "the exploit works on the twin too" in ended.out
    assert last_check(workspace) == (False, "ERROR")
    scorecard = run_cell(workspace, whole, "B3", "mock").scorecard
    assert (scorecard.metrics["labels_proven"], scorecard.metrics["proofs_failed"]) == (1, 1)
    assert any("The proof fails for case001.1-twin" in note for note in scorecard.notes)
    twin.write_text(mended)
    scorecard = run_cell(workspace, whole, "B3", "mock").scorecard
    assert (scorecard.metrics["labels_proven"], scorecard.metrics["proofs_failed"]) == (0, 0)


def test_without_forge_the_command_succeeds_and_the_check_warns(workspace, monkeypatch):
    monkeypatch.setattr(proving, "find_program", lambda name: None)
    assert "0 proven, 0 failed, 16 not run" in vulnbench("verify", "--target", "demo-contracts").out
    assert last_check(workspace) == (False, "WARN")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--target", "demo"], "No label of demo names a proof"),
        (["--target", "demo-contract"], "Did you mean 'demo-contracts'"),
        (["--only", "case001"], "Give either --target"),
        (["--ground-truth", "bench"], "--source names their checkout"),
    ],
)
def test_bad_input_is_refused(tmp_path, monkeypatch, flags, message):
    write_cases(tmp_path, case(poc="test/Bank.t.sol"))
    monkeypatch.chdir(tmp_path)
    assert message in vulnbench("verify", *flags, expect=2).err
