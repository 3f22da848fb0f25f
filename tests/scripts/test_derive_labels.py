import sys
import tomllib

import pytest

from scripts import derive_labels
from tests.support.apps import write_files
from tests.support.repositories import commit_files
from vulnbench_dagster.core.errors import BadInput
from vulnbench_dagster.core.targets import Target
from vulnbench_dagster.corpora.catalog import FOLDER
from vulnbench_dagster.corpora.corpus import load_corpus

MARK = "// vuln-code-snippet vuln-line"
JUICE = {
    "routes/login.ts": f"a\nb {MARK} admin jim\nc {MARK} jim\nd\ne {MARK} admin\n",
    "test/login.ts": f"a {MARK} onlyInATest\n",
}
LOGIN = {"login": {"challenges": ["admin", "jim"], "cwes": [89], "title": "t"}}


def committed(app):
    return tomllib.loads((FOLDER / "labels" / f"{app}.toml").read_text())["label"]


def mapping(app):
    return tomllib.loads((derive_labels.MAPPINGS / f"{app}.toml").read_text())


def test_challenges_of_one_flaw_share_a_label_and_adjacent_lines_a_place(tmp_path):
    [row] = derive_labels.juice_shop(write_files(tmp_path, JUICE), LOGIN)
    assert (row["location"], row["also"]) == ("routes/login.ts:2-3", ["routes/login.ts:5"])


def test_a_marker_or_module_with_no_mapping_is_refused(tmp_path):
    write_files(tmp_path, JUICE | {"new.ts": f"x {MARK} novel\n", "vulnerabilities/novel/source/low.php": ""})
    with pytest.raises(BadInput, match="challenges: novel"):
        list(derive_labels.juice_shop(tmp_path, LOGIN))
    with pytest.raises(BadInput, match="modules: novel"):
        list(derive_labels.dvwa(tmp_path, {}))


def test_the_committed_sheets_follow_their_mappings(tmp_path):
    write_files(tmp_path, {f"vulnerabilities/{name}/source/low.php": "" for name in mapping("dvwa")})
    assert list(derive_labels.dvwa(tmp_path, mapping("dvwa"))) == committed("dvwa")
    flaws = [(name, flaw["title"], flaw["cwes"]) for name, flaw in mapping("juice-shop").items()]
    assert [(row["id"], row["title"], row["cwes"]) for row in committed("juice-shop")] == flaws


def test_a_derived_sheet_loads_and_is_marked(tmp_path, monkeypatch):
    commit = commit_files(tmp_path / "app", JUICE)
    write_files(
        tmp_path, {"juice-shop.toml": '[login]\nchallenges = ["admin", "jim"]\ncwes = [89]\ntitle = "t"'}
    )
    monkeypatch.setattr(derive_labels, "MAPPINGS", tmp_path)
    (tmp_path / "sheet.toml").write_text(derive_labels.sheet("juice-shop", tmp_path / "app"))
    truth = load_corpus(Target(name="a", source=tmp_path / "app", ground_truth=tmp_path / "sheet.toml")).truth
    assert (truth.model_labelled, truth.partial, truth.details["commit"]) == (True, True, commit)
    assert list(truth.details["checksums"]) == ["routes/login.ts"]


def test_a_checkout_of_another_commit_is_refused(tmp_path, monkeypatch, capsys):
    commit_files(tmp_path, JUICE)
    monkeypatch.setattr(sys, "argv", ["derive_labels", "juice-shop", str(tmp_path)])
    with pytest.raises(SystemExit):
        derive_labels.main()
    assert "not at the catalog's commit" in capsys.readouterr().err
