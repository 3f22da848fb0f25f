import json
import random

import pytest

from tests.support.audits import mutated, project
from vulnbench_dagster.core.errors import BadInput
from vulnbench_dagster.core.targets import Target
from vulnbench_dagster.corpora.labels import read_labels

PROJECTS = [project("kiln", ["High", "informational"]), project("kiln-2", codebases=[("/code", "main")])]


@pytest.fixture
def read(tmp_path):
    def go(document, *only, name="t"):
        (tmp_path / "set.json").write_text(json.dumps(document))
        return read_labels(Target(name=name, ground_truth=tmp_path / "set.json", only=only))

    return go


def test_a_curated_list_a_scraped_set_and_one_project_give_the_same_labels(read):
    label_format, truth = read(PROJECTS, "kiln")
    assert (label_format.answer, label_format.blind, truth.family) == ("prose", False, "audit")
    assert [(label.label_id, label.severity) for label in truth.labels] == [
        ("F-01", "high"),
        ("F-02", "info"),
    ]
    others = [read({"projects": PROJECTS}, "kiln"), read(PROJECTS[0]), read(PROJECTS, name="kiln")]
    assert {other.hash for _, other in others} == {truth.hash}


def test_a_project_without_a_commit_is_flagged(read):
    assert read(PROJECTS, "kiln")[1].details["notes"] == []
    assert "Unpinned" in read(PROJECTS, "kiln-2")[1].details["notes"][0]


@pytest.mark.parametrize(
    ("document", "only", "message"),
    [
        (PROJECTS, (), "2 projects .* --only"),
        (PROJECTS, ("kil",), "2 projects"),
        (PROJECTS, ("klin",), "Did you mean 'kiln'"),
        (PROJECTS * 2, ("kiln",), "two projects with the id"),
        ([{"project_id": "a"}], (), "project 1: vulnerabilities: Field required"),
        (project("a", []), (), "holds no labels"),
    ],
)
def test_labels_that_cannot_be_used_are_refused_with_the_cause(read, document, only, message):
    with pytest.raises(BadInput, match=message):
        read(document, *only)


def test_tests_and_libraries_are_left_out_by_path(read):
    own = """src/Attestation.sol src/contest/Latest.sol src/lib/Math.sol src/libraries/Fee.sol Pool.vy
        programs/pump/src/lib.rs sources/coin.move src/core.cairo node/attest.go app/src/Vault.sol"""
    others = """test/Vault.sol src/Vault.t.sol src/mocks/Token.sol lib/oz/ERC20.sol
        app/lib/x/A.sol app/foundry.toml deploy.ts
        node/attest_test.go vendor/a/a.go src/tests.rs integration-tests/a.rs src/test_core.cairo"""
    label_format, truth = read(PROJECTS[0])
    assert label_format.select(truth, f"{own} {others}".split()) == own.split()


def test_damaged_data_sets_give_labels_or_a_clear_error(read):
    dice = random.Random(3)
    refused = 0
    for _ in range(200):
        try:
            assert read(mutated(PROJECTS, dice), "kiln-2")[1].labels
        except BadInput:
            refused += 1
    assert 0 < refused < 200
