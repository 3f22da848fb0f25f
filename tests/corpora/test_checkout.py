import shutil
from types import SimpleNamespace

import pytest

from tests.support.audit_sites import serve
from tests.support.repositories import commit_files, git
from vulnbench_dagster.corpora.checkout import CheckoutFailed, check_reachable, checkout, head


@pytest.fixture
def remote(tmp_path):
    folder = tmp_path / "the remote"
    old = commit_files(folder, {"a.sol": "old"})
    new = commit_files(folder, {"a.sol": "new"})
    return SimpleNamespace(folder=folder, address=str(folder), old=old, new=new, copy=tmp_path / "out/copy")


@pytest.mark.parametrize("length", [7, 40])
def test_a_hash_gives_that_commit_and_a_second_call_needs_no_remote(remote, length):
    done = checkout(remote.address, remote.old[:length], remote.copy)
    assert (done.commit, done.pinned, (remote.copy / "a.sol").read_text()) == (remote.old, True, "old")
    shutil.rmtree(remote.folder)
    assert checkout(remote.address, remote.old[:length].upper(), remote.copy) == done


@pytest.mark.parametrize("ref", ["main", ""])
def test_a_branch_is_resolved_flagged_and_moves_only_on_update(remote, ref):
    done = checkout(remote.address, ref, remote.copy)
    assert (done.commit, done.pinned) == (remote.new, False)
    newest = commit_files(remote.folder, {"a.sol": "newest"})
    assert checkout(remote.address, ref, remote.copy).commit == remote.new
    assert checkout(remote.address, ref, remote.copy, update=True).commit == newest


def test_a_checkout_follows_a_changed_ref(remote):
    checkout(remote.address, remote.new, remote.copy)
    assert checkout(remote.address, remote.old[:8], remote.copy).commit == remote.old
    assert checkout(remote.address, "main", remote.copy).commit == remote.new


def test_a_commit_that_only_a_pull_request_holds_is_found(remote):
    git(remote.folder, "update-ref", "refs/pull/1/head", remote.new)
    git(remote.folder, "reset", "--hard", remote.old)
    assert checkout(remote.address, remote.new[:7], remote.copy).commit == remote.new


def test_a_missing_commit_leaves_nothing_behind(remote):
    with pytest.raises(CheckoutFailed, match="has no commit"):
        checkout(remote.address, "1" * 40, remote.copy)
    assert list(remote.copy.parent.iterdir()) == []


def test_local_changes_and_foreign_folders_are_never_overwritten(remote, tmp_path):
    checkout(remote.address, remote.old, remote.copy)
    (remote.copy / "a.sol").write_text("mine")
    with pytest.raises(CheckoutFailed, match="local changes"):
        checkout(remote.address, remote.new, remote.copy)
    with pytest.raises(CheckoutFailed, match="no git checkout"):
        checkout(remote.address, remote.new, remote.copy.parent)
    assert (remote.copy / "a.sol").read_text() == "mine"


def test_a_folder_inside_a_repository_is_no_checkout(remote):
    (remote.folder / "inner").mkdir()
    assert (head(remote.folder), head(remote.folder / "inner")) == (remote.new, None)


@pytest.mark.parametrize("address", ["--upload-pack=true", "ext::true", "ssh://-oX=y/z", "", "a/b", "/a\0"])
def test_an_address_cannot_be_an_option_or_a_helper(address, tmp_path):
    with pytest.raises(CheckoutFailed, match="no https"):
        checkout(address, "main", tmp_path / "copy")
    with pytest.raises(CheckoutFailed, match="no https"):
        check_reachable(address)


@pytest.mark.parametrize("ref", ["--upload-pack=true", "main:other", "+main", "a..b", "main\n"])
def test_a_ref_cannot_be_an_option_or_a_refspec(remote, ref):
    with pytest.raises(CheckoutFailed, match="no commit, branch or tag"):
        checkout(remote.address, ref, remote.copy)


def test_reachable_tells_a_live_repository_from_a_dead_one(remote, tmp_path):
    check_reachable(remote.address)
    with pytest.raises(CheckoutFailed, match="git failed"):
        check_reachable(str(tmp_path / "gone"))


def test_git_settings_in_the_environment_apply(remote, monkeypatch):
    monkeypatch.setenv("GIT_CONFIG_COUNT", "1")
    monkeypatch.setenv("GIT_CONFIG_KEY_0", f"url.{remote.address}.insteadOf")
    monkeypatch.setenv("GIT_CONFIG_VALUE_0", "file:///elsewhere")
    assert checkout("file:///elsewhere", remote.old, remote.copy).commit == remote.old


def test_a_busy_server_is_asked_again_and_one_that_wants_a_login_is_not(monkeypatch):
    monkeypatch.setattr("vulnbench_dagster.corpora.checkout.RETRY_SECONDS", (0, 0))
    refs = "/code/info/refs?service=git-upload-pack"
    with serve() as site:
        site.pages = {refs: f"{'a' * 40}\trefs/heads/main\n", "/code/HEAD": "ref: refs/heads/main\n"}
        site.failures[refs] = [429, 503]
        check_reachable(f"{site.url}/code")
        site.failures[refs] = [401]
        with pytest.raises(CheckoutFailed, match="removed, or is private"):
            check_reachable(f"{site.url}/code")
        assert site.requests.count(refs) == 4


def test_a_file_that_git_could_not_write_is_a_failure(remote):
    blob = git(remote.folder, "hash-object", "a.sol")
    git(remote.folder, "update-index", "--add", "--cacheinfo", f"100644,{blob},src/{'x' * 300}.sol")
    git(remote.folder, "commit", "--message=too long a name")
    with pytest.raises(CheckoutFailed, match="too long"):
        checkout(remote.address, "main", remote.copy)
    assert not remote.copy.exists()


def test_an_empty_repository_and_a_missing_branch_are_failures(remote, tmp_path):
    git(tmp_path, "init", "empty")
    with pytest.raises(CheckoutFailed, match="empty repository"):
        check_reachable(str(tmp_path / "empty"))
    for address, ref in [(str(tmp_path / "empty"), ""), (remote.address, "gone")]:
        with pytest.raises(CheckoutFailed, match="find remote ref"):
            checkout(address, ref, remote.copy)


def test_an_annotated_tag_gives_its_commit(remote):
    git(remote.folder, "tag", "--message=first", "v1", remote.old)
    assert checkout(remote.address, "v1", remote.copy).commit == remote.old


def test_under_a_git_hook_the_users_own_index_is_left_alone(remote, tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_INDEX_FILE", str(tmp_path / "index"))
    checkout(remote.address, remote.old, remote.copy)
    assert (remote.copy / ".git" / "index").exists() and not (tmp_path / "index").exists()
