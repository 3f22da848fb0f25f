import re
import shutil

import pytest

from tests.support.apps import LABELS, SHOP, copy_without_history, use_catalog, write_files
from tests.support.commands import vulnbench
from tests.support.repositories import commit_files, git
from tests.support.suites import run_cell
from vulnbench_dagster.corpora.checkout import head
from vulnbench_dagster.corpora.targets import declarations, declared_targets, known_targets


@pytest.fixture
def apps(tmp_path, monkeypatch):
    monkeypatch.delenv("VULNBENCH_TARGETS_DIR", raising=False)
    return use_catalog(tmp_path, monkeypatch)


@pytest.fixture
def own(tmp_path):
    """The flag that names the labels of an app of one's own."""
    return ["--ground-truth", write_files(tmp_path, {"mine.toml": LABELS}) / "mine.toml"]


def row(name, *flags):
    return next(line for line in vulnbench("targets", *flags).out.splitlines() if line.startswith(f"{name} "))


def test_without_a_terminal_the_catalog_is_listed_with_who_made_the_labels(workspace, no_contact):
    for name in ("juice-shop", "dvwa", "webgoat"):
        assert "model-labelled, partial" in row(name) and "not installed" in row(name, "--list")
    assert list(workspace.root.iterdir()) == []


def test_add_clones_the_pinned_commit_and_declares_a_portable_path(apps, workspace):
    ended = vulnbench("targets", "add", "SHOP")
    assert (
        ended.out
        == "shop is declared: 3 file(s); 1 vulnerable and 1 safe labels (model-labelled, partial).\n"
    )
    assert head(workspace.root / "targets/shop") == apps.pins["shop"]
    assert declarations(workspace).read_text() == '[shop]\nsource = "targets/shop"\n'
    assert vulnbench("targets", "--path", "shop").out == f"{workspace.root / 'targets/shop'}\n"
    assert row("shop").split()[-2:] == ["yes", "targets/shop"]


def test_all_installs_what_can_be_had_and_each_can_be_scored(apps, workspace):
    ended = vulnbench("targets", "--all", expect=1)
    assert "vulnbench: gone: git failed" in ended.err and "needs --judge" in ended.err
    targets = declared_targets(workspace)
    assert list(targets) == ["shop", "Suite", "theirs-blog", "vault"]
    for target in targets.values():
        result = run_cell(workspace, target, "B3", "mock", judge="mock")
        assert result.evaluation.status == "complete"
        assert result.scorecard.metrics["recall"] is not None


def test_the_whole_catalog_installs_from_local_clones_and_then_needs_none(apps, workspace, monkeypatch):
    (clones := apps.folder / "clones").mkdir()
    for name in apps.pins.keys() | {"vault"}:
        shutil.move(apps.folder / name, clones / name)
    monkeypatch.setenv("VULNBENCH_CLONES", str(clones))
    vulnbench("targets", "--all", expect=None)
    assert {"shop", "Suite", "theirs-blog", "vault"} <= set(declared_targets(workspace))
    shutil.rmtree(clones)
    assert "theirs-blog is declared" in vulnbench("targets", "--update", expect=None).out


def test_a_clone_of_the_labels_is_found_beside_the_source(apps):
    (clones := apps.folder / "clones").mkdir()
    for name in ("blog", "theirs"):
        shutil.move(apps.folder / name, clones / name)
    assert "1 vulnerable" in vulnbench("targets", "add", "blog", "--source", clones / "blog").out


def test_only_picks_projects_of_a_data_set(apps, workspace):
    vulnbench("targets", "add", "audits", "--only", "vault")
    assert list(declared_targets(workspace)) == ["vault"]
    assert "1 project(s) installed" in row("audits")
    assert "vault is declared" in vulnbench("targets", "--update").out


def test_the_environment_may_name_the_folder_of_clones(apps, tmp_path, monkeypatch):
    monkeypatch.setenv("VULNBENCH_TARGETS_DIR", str(tmp_path / "clones"))
    vulnbench("targets", "add", "blog")
    assert vulnbench("targets", "--path", "blog").out == f"{tmp_path / 'clones/theirs-blog'}\n"


def test_a_copy_at_another_commit_is_refused_and_left_as_it_is(apps, workspace):
    ended = vulnbench("targets", "add", "shop", "--source", apps.folder / "shop", expect=2)
    assert "moved away from its labels" in ended.err
    assert (head(apps.folder / "shop"), declared_targets(workspace)) == (apps.newest, {})


def test_a_copy_without_history_is_taken_with_a_caveat(apps, tmp_path):
    copy = write_files(tmp_path / "my copy", SHOP)
    assert "not checked" in vulnbench("targets", "add", "shop", "--source", copy).err
    vulnbench("targets", "--update")
    assert sorted(path.name for path in copy.iterdir()) == sorted(SHOP)


def test_update_goes_back_to_the_pin_and_restores_a_lost_clone_but_drops_no_edit(apps, workspace):
    vulnbench("targets", "add", "shop")
    clone = workspace.root / "targets/shop"
    commit_files(clone, {"app.py": "moved\n"})
    (clone / "util.py").write_text("mine")
    assert "local changes" in vulnbench("targets", "--update", expect=1).err
    assert (clone / "util.py").read_text() == "mine"
    git(clone, "checkout", "util.py")
    vulnbench("targets", "--update")
    assert head(clone) == apps.pins["shop"]
    shutil.rmtree(clone)
    assert "(missing)" in row("shop") and "is missing" in vulnbench("targets", "--path", "shop", expect=2).err
    vulnbench("targets", "--update")
    assert head(clone) == apps.pins["shop"]


def test_an_own_clean_checkout_is_pinned_where_it_is(own, tmp_path, workspace):
    commit = commit_files(tmp_path / "code", SHOP)
    vulnbench("targets", "add", "mine", "--source", tmp_path / "code", *own)
    assert declared_targets(workspace)["mine"].commit == commit
    newer = commit_files(tmp_path / "code", {"app.py": SHOP["app.py"] + "# more\n"})
    assert "moved away" in vulnbench("doctor", "--target", "mine", "--condition", "B3", expect=1).out
    vulnbench("targets", "add", "mine", *own)
    assert declared_targets(workspace)["mine"].commit == newer


def test_an_own_repository_is_cloned_and_a_branch_is_recorded_as_its_commit(own, tmp_path, workspace):
    commit = commit_files(tmp_path / "code", SHOP)
    vulnbench("targets", "add", "mine", "--repository", tmp_path / "code", "--commit", "main", *own)
    target = declared_targets(workspace)["mine"]
    assert (target.source, target.commit) == (workspace.root / "targets/mine", commit)


def test_edits_keep_the_users_comments_and_removing_keeps_the_target_known(own, tmp_path, workspace):
    before = "# ours\n[demo] # keep\n"
    write_files(workspace.partitions, {"targets.toml": before})
    vulnbench("targets", "add", "mine", "--source", write_files(tmp_path / "code", SHOP), *own)
    assert "2 file(s)" in vulnbench("targets", "add", "mine", "--exclude", "util.*").out
    vulnbench("targets", "remove", "mine")
    assert declarations(workspace).read_text().strip() == before.strip()
    assert known_targets(workspace)["mine"].exclude == ("util.*",)
    assert "2 file(s)" in vulnbench("targets", "add", "mine").out


def test_an_own_target_is_never_replaced_by_an_app_of_its_name(apps, own, tmp_path, workspace):
    copy = copy_without_history(apps.folder / "blog", tmp_path / "code")
    vulnbench("targets", "add", "shop", "--source", copy, *own)
    assert "A target of your own" in vulnbench("targets", "--all", expect=1).err
    assert declared_targets(workspace)["shop"].source == copy


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("add dwva", "Did you mean 'dvwa'"),
        ("add dvwa --source nowhere", "is no folder"),
        ("add dvwa --commit abcdef1", "need.* --ground-truth"),
        ("add mine --ground-truth nowhere.toml", "does not exist"),
        ("add a|b --ground-truth nowhere.toml", "cannot name a target"),
        ("add demo --ground-truth nowhere.toml", "bundled target"),
        ("remove dvwa", "Unknown declared target"),
        ("--path dvwa", "`vulnbench targets add dvwa` installs it"),
        ("--list --all", "Give one of"),
    ],
)
def test_bad_input_declares_nothing(words, message, workspace, no_contact):
    assert re.search(message, vulnbench("targets", *words.split(), expect=2).err)
    assert not declarations(workspace).exists()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[demo", "not valid TOML"),
        ('[demo]\nsorce = "x"', "sorce"),
        ('[mine]\nsource = "x"', "ground_truth"),
        ('source = "x"', "source"),
    ],
)
def test_a_broken_file_is_named_and_not_rewritten(text, message, workspace):
    write_files(workspace.partitions, {"targets.toml": text})
    for words in (["--list"], ["add", "demo"]):
        error = vulnbench("targets", *words, expect=2).err
        assert "targets.toml" in error and message in error
    assert declarations(workspace).read_text() == text
