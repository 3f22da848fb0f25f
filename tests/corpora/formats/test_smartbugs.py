import json

import pytest

from tests.support.contracts import truth_of
from vulnbench_dagster.core.errors import BadInput
from vulnbench_dagster.core.targets import Target
from vulnbench_dagster.corpora.corpus import load_corpus

ENTRIES = [
    {"path": "dataset/arithmetic/a.sol", "vulnerabilities": [{"lines": [7, 8], "category": "arithmetic"}]},
    {
        "path": "dataset/access_control/a.sol",
        "vulnerabilities": [{"lines": [3], "category": "access_control"}],
    },
]


def write(folder, entries):
    (folder / "vulnerabilities.json").write_text(json.dumps(entries))
    return folder / "vulnerabilities.json"


def test_a_checkout_is_a_target(tmp_path):
    for path in [*(entry["path"] for entry in ENTRIES), "scripts/lines.js"]:
        (tmp_path / path).parent.mkdir(parents=True)
        (tmp_path / path).write_text("x")
    corpus = load_corpus(Target(name="t", ground_truth=write(tmp_path, ENTRIES)))
    assert corpus.files == ("dataset/access_control/a.sol", "dataset/arithmetic/a.sol")
    assert [(label.category, label.line, label.end_line) for label in corpus.truth.labels] == [
        ("arithmetic", 7, 8),
        ("access-control", 3, 3),
    ]
    assert corpus.truth.partial and "reentrancy" in corpus.brief.classes


def test_only_takes_a_folder_or_a_file(tmp_path):
    write(tmp_path, ENTRIES)
    assert truth_of(tmp_path, "arithmetic").labels == truth_of(tmp_path, ENTRIES[0]["path"]).labels
    assert len(truth_of(tmp_path, "arithmetic").labels) == 1
    with pytest.raises(BadInput, match="Did you mean 'arithmetic'"):
        truth_of(tmp_path, "aritmetic")


def test_a_bad_entry_is_named(tmp_path):
    broken = {"path": "b.sol", "vulnerabilities": [{"lines": [], "category": "other"}]}
    with pytest.raises(BadInput, match=r"2\.vulnerabilities\.0\.lines"):
        truth_of(write(tmp_path, [*ENTRIES, broken]))
