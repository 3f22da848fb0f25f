import os
import shutil

import pytest

from tests.support.contracts import CONTRACTS, case, truth_of, write_cases
from tests.support.needs import program
from vulnbench_dagster.core.labels import Label
from vulnbench_dagster.corpora import proving
from vulnbench_dagster.corpora.proving import judge_proof, prove
from vulnbench_dagster.scanners.forge_test import Ending

PROOF = {"poc": "test/A.t.sol", "poc_test": "test_exploit", "poc_contract": "A", "requires_env": []}


@pytest.mark.parametrize(
    ("results", "on_a_bug", "on_a_twin"),
    [
        ({"test_exploit": "Success"}, "proven", "failed"),
        ({"test_exploit": "Failure", "test_use": "Success"}, "failed", "proven"),
        ({"test_exploit": "Failure", "test_use": "Failure"}, "failed", "failed"),
        ({"test_exploit": "Skipped"}, "not run", "not run"),
        ({"setUp": "Failure"}, "failed", "failed"),
        ({"setUp": "Skipped"}, "not run", "not run"),
        ({"test_exploit_2": "Success"}, "failed", "failed"),
        ({}, "failed", "failed"),
    ],
)
def test_what_forges_results_show(results, on_a_bug, on_a_twin):
    endings = [Ending("test/A.t.sol", "A", test, status, "") for test, status in results.items()]
    endings.append(Ending("test/A.t.sol", "Another", "test_exploit", "Success", ""))
    labels = [Label(label_id="1", vulnerable=real, details=PROOF) for real in (True, False)]
    assert [judge_proof(label, endings)[0] for label in labels] == [on_a_bug, on_a_twin]


def test_without_forge_nothing_is_proven_and_nothing_fails(monkeypatch):
    monkeypatch.setattr(proving, "find_program", lambda name: None)
    proofs = prove(truth_of(CONTRACTS).labels, CONTRACTS)
    assert len(proofs) == 16
    assert all(proof.status == "not run" and "forge is not on PATH" in proof.reason for proof in proofs)


def test_each_proof_of_a_checkout_ends_in_its_own_way(tmp_path, monkeypatch):
    program("forge")
    monkeypatch.delenv("ETH_RPC_URL", raising=False)
    monkeypatch.setenv("SOME_API_KEY", "not-for-proofs")
    monkeypatch.setenv("FOUNDRY_FFI", "true")
    marker = tmp_path / "ran"
    ffi = f"""string[] memory command = new string[](2); command[0] = "touch"; command[1] = "{marker}";
        Vm(0x7109709ECfa91a80626fF3989D68f67F5b1DD12D).ffi(command);"""
    proofs = {
        "works": ("", "", "proven", "the exploit works"),
        "reverts": ("", 'revert("no loss");', "failed", "no loss"),
        "ffi": (
            "interface Vm { function ffi(string[] calldata) external; }",
            ffi,
            "failed",
            "FFI is disabled",
        ),
        "typo": ("", "nonsense", "failed", "does not compile"),
        "library": ('import "forge-std/Test.sol";', "", "not run", "git submodule update"),
        "fork": ("", "", "not run", "needs ETH_RPC_URL"),
        "nosy": ("", "", "not run", "needs SOME_API_KEY"),
    }
    variables = {"fork": ["ETH_RPC_URL"], "nosy": ["SOME_API_KEY"]}
    (tmp_path / "test").mkdir()
    (tmp_path / "lib/forge-std").mkdir(parents=True)
    (tmp_path / "foundry.toml").write_text(f'[profile.default]\nffi = true\nsolc = "{shutil.which("false")}"')
    for name, (head, body, _, _) in proofs.items():
        (tmp_path / f"test/{name}.t.sol").write_text(
            f"{head} contract P {{ function test_it() public {{ {body} }} }}"
        )
    cases = [
        case(name, poc=f"test/{name}.t.sol", poc_test="test_it", requires_env=variables.get(name, []))
        for name in proofs
    ]
    write_cases(tmp_path, *cases, case("lost", poc="test/lost.t.sol"), case("bare"))
    expected = {name: proof[2:] for name, proof in proofs.items()}
    expected |= {"lost": ("failed", "does not exist"), "bare": ("not run", "names no proof")}
    before = sorted(os.walk(tmp_path))

    results = prove(truth_of(tmp_path).labels, tmp_path)

    assert {proof.case_id: proof.status for proof in results} == {
        name: end[0] for name, end in expected.items()
    }
    assert [proof for proof in results if expected[proof.case_id][1] not in proof.reason] == []
    assert sorted(os.walk(tmp_path)) == before
