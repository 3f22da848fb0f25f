import json
import re

import pytest

from tests.support.contracts import CONTRACTS, case, truth_of, write_cases
from tests.support.suites import run_cell
from vulnbench_dagster.core.contract_classes import LITMUS
from vulnbench_dagster.core.errors import BadInput
from vulnbench_dagster.core.targets import Target
from vulnbench_dagster.corpora.corpus import load_corpus
from vulnbench_dagster.corpora.targets import bundled_targets

EXTERNAL = case(
    "case003",
    scan_target="owner/repo@abc:src",
    ground_truth=[{"contract": "Far", "function": None, "class": "eip7702-nonce"}],
)


def touch(root, *paths):
    for path in paths:
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text("contract A {}")


def test_a_file_a_folder_a_checkout_v0_and_v1_agree(tmp_path):
    bench = write_cases(tmp_path, case())
    v0 = [truth_of(path).hash for path in (bench / "case001.json", bench, tmp_path)]
    write_cases(tmp_path, case(schema_version="1.0.0"))
    assert v0 == [truth_of(bench).hash] * 3


def test_a_checkout_shows_detectors_its_scan_targets_and_nothing_else(tmp_path):
    excerpt = case("case002", scan_target="reference/E.sol (an excerpt)", poc="test/E.t.sol")
    write_cases(tmp_path, case(), excerpt, EXTERNAL)
    touch(tmp_path, "src/Bank.sol", "src/Mock.sol", "reference/E.sol", "test/E.t.sol", "harness/score.py")
    corpus = load_corpus(Target(name="t", ground_truth=tmp_path))
    assert corpus.files == ("reference/E.sol", "src/Bank.sol")
    # The external case has no source here, so its labels must not read as missed.
    assert corpus.is_subset
    assert [label.case_id for label in corpus.narrowed(corpus.files).labels] == ["case001", "case002"]


def test_an_external_case_runs_on_the_source_that_is_given(tmp_path):
    bench = write_cases(tmp_path, case(), EXTERNAL)
    touch(tmp_path / "far", "src/Far.sol", "test/Far.t.sol", "lib/std/Test.sol", "script/Deploy.s.sol")
    corpus = load_corpus(Target(name="t", ground_truth=bench, source=tmp_path / "far", only=("case003",)))
    assert (corpus.files, corpus.brief.classes) == (("src/Far.sol",), (*LITMUS, "eip7702-nonce"))
    with pytest.raises(BadInput, match="do not fit the source"):
        load_corpus(Target(name="t", ground_truth=bench, source=tmp_path / "far"))


@pytest.mark.parametrize(
    ("second", "cause"),
    [
        (case(), "Two files"),
        (case("case002", ground_truth=[]), "case002.json is not a Litmus case: ground_truth"),
        (case("case002", ground_truth=[{"contract": "A"}]), "ground_truth.0.class"),
        (case("case002", schema_version="2.0.0"), "schema_version"),
        (case("case002", poc="../../x.t.sol"), "leaves the checkout"),
        ([], "case002.json is not a Litmus case"),
    ],
)
def test_a_bad_case_is_named(tmp_path, second, cause):
    with pytest.raises(BadInput, match=cause):
        truth_of(write_cases(tmp_path, case(), second))


def test_an_unknown_case_is_refused():
    with pytest.raises(BadInput, match="Did you mean 'case00"):
        truth_of(CONTRACTS, "case0001")


def test_the_bundled_corpus_has_each_class_once_with_a_twin():
    corpus = load_corpus(bundled_targets()["demo-contracts"])
    kinds = sorted((label.category, label.vulnerable) for label in corpus.truth.labels)
    assert kinds == sorted((name, real) for name in LITMUS for real in (True, False))
    assert corpus.truth.model_labelled and not corpus.is_subset and len(corpus.files) == 16
    for label in corpus.truth.labels:
        lines = (CONTRACTS / label.file).read_text().split("\n")
        assert f"contract {label.contract} {{" in lines
        assert f"function {label.function}(" in lines[label.line - 1] and lines[label.end_line - 1] == "    }"


def test_no_name_or_comment_tells_a_bundled_contract_from_its_twin():
    hints = "|".join([*LITMUS, "vuln", "safe", "bug", "exploit", "attack", "twin", "case", "replay", "guard"])
    for file in (CONTRACTS / "bench").iterdir():
        each = json.loads(file.read_text())
        words = []
        for path in (each["scan_target"], each["twin"]["scan_target"]):
            text = (CONTRACTS / path).read_text()
            assert not re.search(hints, path + text, re.IGNORECASE)
            words.append(re.findall(r"//.*|function \w+", text))
        assert words[0] == words[1]


def test_a_case_whose_code_is_elsewhere_is_left_out_and_the_scorecard_says_so(workspace, tmp_path):
    write_cases(tmp_path, case(), case("case002", scan_target="owner/other@5626163:src"))
    (tmp_path / "src").mkdir()
    (tmp_path / "src/Bank.sol").write_text("contract Bank {}")
    scorecard = run_cell(workspace, Target(name="t", ground_truth=tmp_path / "bench"), "B3", "mock").scorecard
    assert scorecard.metrics["tp"] + scorecard.metrics["fn"] == 1
    assert "Labels in no examined file are not scored." in scorecard.notes
