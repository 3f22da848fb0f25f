import json
import shutil

import pytest

from tests.support.apps import LABELS, SHOP, copy_without_history, write_files
from tests.support.audits import project
from tests.support.commands import vulnbench
from tests.support.repositories import commit_files, git
from vulnbench_dagster.core.errors import BadInput
from vulnbench_dagster.core.targets import Target
from vulnbench_dagster.corpora.corpus import load_corpus
from vulnbench_dagster.corpora.tree import content_hash

MOVED = {"app.py": f"# a new first line\n{SHOP['app.py']}"}


@pytest.fixture(params=["commit", "checksums"])
def shop(request, tmp_path):
    """Its labels vouch for the source in either way."""
    source = tmp_path / "the shop"
    commit = commit_files(source, SHOP)
    sums = "".join(f'"{path}" = "{content_hash(source, path)}"\n' for path in ("app.py", "safe.py"))
    sheet = {"commit": f'commit = "{commit}"\n{LABELS}', "checksums": f"{LABELS}\n[checksums]\n{sums}"}
    (tmp_path / "labels.toml").write_text(sheet[request.param])
    return Target(name="shop", source=source, ground_truth=tmp_path / "labels.toml")


by_commit = pytest.mark.parametrize("shop", ["commit"], indirect=True)


@pytest.mark.parametrize("change", [write_files, commit_files])
def test_a_labelled_file_that_changed_is_refused(shop, change):
    assert load_corpus(shop).caveats == ()
    change(shop.source, MOVED)
    with pytest.raises(BadInput, match=r"moved away from its labels: 1 file.*such as app\.py\."):
        load_corpus(shop)


def test_other_files_line_endings_and_modes_may_change(shop):
    commit_files(shop.source, {"util.py": "LIMIT = 20\n", "new.py": "pass\n"})
    (shop.source / "app.py").write_text(SHOP["app.py"], newline="\r\n")
    (shop.source / "safe.py").chmod(0o755)
    assert load_corpus(shop).files == ("app.py", "new.py", "safe.py", "util.py")


@pytest.mark.parametrize("command", ["run", "score"])
@by_commit
def test_nothing_is_run_or_stored_on_moved_source(shop, workspace, tmp_path, command):
    write_files(shop.source, MOVED)
    report = write_files(tmp_path, {"report.csv": "file,line,cwe\napp.py,5,89\n"}) / "report.csv"
    words = {"run": ["--condition", "B3", "--model", "mock"], "score": [report]}[command]
    ended = vulnbench(command, *words, "--source", shop.source, "--ground-truth", shop.ground_truth, expect=2)
    assert "moved away from its labels" in ended.err
    assert not workspace.database.exists()


@pytest.mark.parametrize("shop", ["checksums"], indirect=True)
def test_checksums_need_no_git(shop):
    shutil.rmtree(shop.source / ".git")
    assert load_corpus(shop).caveats == ()
    write_files(shop.source, MOVED)
    with pytest.raises(BadInput, match="moved away"):
        load_corpus(shop)


@by_commit
def test_a_copy_without_history_is_flagged_as_unchecked(shop, tmp_path):
    copy = copy_without_history(shop.source, tmp_path / "copy")
    [caveat] = load_corpus(shop.model_copy(update={"source": copy})).caveats
    assert "not checked" in caveat


@by_commit
def test_a_labelled_file_that_git_does_not_track_is_flagged(shop):
    write_files(shop.source, {"extra.py": "pass\n"})
    shop.ground_truth.write_text(shop.ground_truth.read_text().replace("safe.py", "extra.py"))
    [caveat] = load_corpus(shop).caveats
    assert "extra.py" in caveat


@by_commit
def test_a_checkout_that_lacks_the_commit_is_refused(shop):
    with pytest.raises(BadInput, match="does not hold the commit 1111111"):
        load_corpus(shop.model_copy(update={"commit": "1" * 40}))


@by_commit
def test_a_missing_git_is_no_pass(shop, monkeypatch):
    monkeypatch.setenv("PATH", "")
    with pytest.raises(BadInput, match="Cannot start git"):
        load_corpus(shop)


@by_commit
def test_a_worktree_is_checked_like_a_clone(shop, tmp_path):
    git(shop.source, "worktree", "add", "--detach", tmp_path / "tree")
    tree = shop.model_copy(update={"source": tmp_path / "tree"})
    assert load_corpus(tree).caveats == ()
    write_files(tree.source, MOVED)
    with pytest.raises(BadInput, match="moved away"):
        load_corpus(tree)


@pytest.mark.parametrize("change", [lambda file: file.write_text("fixed"), lambda file: file.unlink()])
def test_prose_labels_vouch_for_every_examined_file(tmp_path, change):
    source = tmp_path / "vault"
    commit = commit_files(source, dict.fromkeys(["src/A.sol", "src/B.sol", "test/A.t.sol"], "contract A {}"))
    (tmp_path / "set.json").write_text(json.dumps([project("vault")]))
    target = Target(name="vault", source=source, ground_truth=tmp_path / "set.json", commit=commit)
    change(source / "test/A.t.sol")
    assert load_corpus(target).files == ("src/A.sol", "src/B.sol")
    change(source / "src/B.sol")
    with pytest.raises(BadInput, match=r"such as src/B\.sol"):
        load_corpus(target)


def test_labels_in_the_apps_repository_move_with_it_and_may_cover_a_subset(suite):
    root = suite.source.parent
    commit_files(root, {})
    target = Target(name="suite", source=root, ground_truth=suite.labels, commit="HEAD")
    (suite.source / "case_008.py").unlink()
    assert load_corpus(target).is_subset
    (suite.source / "case_001.py").write_text("pass\n")
    with pytest.raises(BadInput, match="commit them together"):
        load_corpus(target)
    commit_files(root, {})
    assert len(load_corpus(target).files) == 7
