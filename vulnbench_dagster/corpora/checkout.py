"""Fetches a repository at one commit. No other module runs git."""

import os
import re
import subprocess
import tempfile
import time
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from vulnbench_dagster.core.errors import CellFailed
from vulnbench_dagster.plumbing.programs import last_words, run_program
from vulnbench_dagster.plumbing.secrets import redact, variables_like

FETCH_SECONDS = 900
PROBE_SECONDS = 60
RETRY_SECONDS = (2, 10)

# Addresses and refs come from other people's files. None of these shapes can be an option,
# a `helper::` address or a refspec.
_ADDRESS = re.compile(r"(?:(?:https?|ssh|git)://|\w+@)\w[^\s\0]*|(?:file://)?/[^\0\n]*")
_REF = re.compile(r"\w[\w./+-]{0,199}")
_HASH = re.compile(r"[0-9a-fA-F]{7,40}")
_FULL_HASH_LENGTH = 40
_ENVIRONMENT = {
    "GIT_ALLOW_PROTOCOL": "https:http:ssh:git:file",
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ASKPASS": "",
    "SSH_ASKPASS_REQUIRE": "never",
    "GCM_INTERACTIVE": "never",
    "GIT_LFS_SKIP_SMUDGE": "1",
    "LC_ALL": "C",
    # Under a git hook these point into the user's own repository.
    **dict.fromkeys(("GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR")),
}
_SETTINGS = (
    f"core.hooksPath={os.devnull}",
    "core.fsmonitor=false",
    "core.autocrlf=false",
    # After a large fetch git would go on packing in the background, in a folder that is about to move.
    "maintenance.auto=false",
    "gc.auto=0",
)
_OPTIONS = [word for setting in _SETTINGS for word in ("-c", setting)]
_PASSING_TROUBLE = re.compile(r"returned error: (408|429|5\d\d)|RPC failed|early EOF|Connection reset")


class CheckoutFailed(CellFailed):
    """One repository cannot be had. Others are not affected."""


@dataclass(frozen=True)
class Checkout:
    folder: Path
    commit: str
    """The full hash that the folder is at."""
    pinned: bool
    """False when a branch, a tag or nothing was asked for: another day may give another commit."""


def is_pinned(ref: str) -> bool:
    return bool(_HASH.fullmatch(ref))


def checkout(address: str, ref: str, folder: Path, *, update: bool = False) -> Checkout:
    """Bring `folder` to `ref`: a full or short hash, a branch, a tag, or "" for the default branch.

    `address` is a URL or the absolute path of a local copy. A folder that is already there costs no
    fetch, and a branch moves only on `update`. A failed fetch leaves the folder as it was.
    """
    _check_address(address)
    if ref and (not _REF.fullmatch(ref) or ".." in ref):
        raise CheckoutFailed(f"{ref!r} is no commit, branch or tag.")
    folder = folder.absolute()
    if current := head(folder):
        if _is_at(folder, current, ref, update):
            return Checkout(folder, current, is_pinned(ref))
        if is_modified(folder):
            raise CheckoutFailed(f"{folder} has local changes. Stash or remove them first.")
        return Checkout(folder, _move(folder, address, ref), is_pinned(ref))
    if folder.is_file() or (folder.exists() and any(folder.iterdir())):
        raise CheckoutFailed(f"{folder} exists and is no git checkout. Move it away first.")
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent, prefix=".fetching-") as scratch:
        draft = Path(scratch) / "repository"
        draft.mkdir()
        _must(draft, "init", "--quiet")
        commit = _move(draft, address, ref, shallow=True)
        draft.replace(folder)
    return Checkout(folder, commit, is_pinned(ref))


def fetch_into(folder: Path, address: str, commit: str) -> str:
    """Add a commit to a clone that is never checked out, making the clone if need be. Returns its hash."""
    _check_address(address)
    if not is_pinned(commit):
        raise CheckoutFailed(f"{commit!r} is no commit.")
    if not (folder / ".git").exists():
        _must(folder, "init", "--quiet")
    if not (full := _commit(folder, commit)):
        full = _fetch_commit(folder, address, commit.lower(), ["--depth=1"])
        # A ref tells the server what is here, so the next commit costs only its differences.
        _must(folder, "update-ref", f"refs/kept/{full}", full)
    return full


def git_output(folder: Path, *arguments: str) -> str:
    """Raises `CheckoutFailed`."""
    return _must(folder, *arguments)


def diff_of(before: Path, after: Path, *, context: int) -> str:
    """Of two files, but for changes in the amount of white space. The user's settings do not shape it."""
    form = (
        "--no-color",
        "--no-ext-diff",
        "--no-textconv",
        "--text",
        "--inter-hunk-context=0",
        f"-U{context}",
    )
    process = _git(before.parent, "diff", "--no-index", "--histogram", "-b", *form, str(before), str(after))
    if process.returncode not in (0, 1):
        raise _failure(process)
    return process.stdout


def head(folder: Path) -> str | None:
    """The commit of a checkout. None for any other folder, also one that lies inside a repository."""
    return _commit(folder, "HEAD") if (folder / ".git").exists() else None


def is_modified(folder: Path) -> bool:
    """True when a tracked file differs from the commit."""
    return bool(_must(folder, "--no-optional-locks", "status", "--porcelain", "--untracked-files=no"))


def files_at(folder: Path, commit: str) -> set[str]:
    """Every file of a commit. Those of its submodules are not among them."""
    names = _must(folder, "ls-tree", "-r", "-z", "--name-only", _held(folder, commit))
    return set(filter(None, names.split("\0")))


def changed_since(folder: Path, commit: str, files: Collection[str]) -> set[str]:
    """Those of `files` that now differ from `commit`, other than in their mode or line endings."""
    full = _held(folder, commit)
    diff = ("--no-optional-locks", "--literal-pathspecs", "diff", "-z", "--no-renames", "--no-ext-diff", full)
    # Names first: a partial clone lacks the old text of files that do not matter here.
    touched = set(_must(folder, *diff, "--name-only", "--").split("\0")).intersection(files)
    if not touched:
        return set()
    rows = _must(folder, *diff, "--numstat", "--no-textconv", "--ignore-cr-at-eol", "--", *touched).split(
        "\0"
    )
    return {row.split("\t", 2)[2] for row in rows if row and not row.startswith("0\t0\t")}


def ignored_in(folder: Path) -> list[str] | None:
    """The files, and the folders with a final slash, that git ignores here. None when no rules apply.

    A tracked file is never ignored. A copy with no repository still has its `.gitignore` files.
    """
    listing = ("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
    folder = folder.resolve()
    if top := next((each for each in (folder, *folder.parents) if (each / ".git").exists()), None):
        process = _git(folder, f"--git-dir={top / '.git'}", f"--work-tree={top}", *listing)
        names = list(filter(None, process.stdout.split("\0")))
        # A folder that is ignored whole, such as a download, is no part of the repository around it.
        if process.returncode == 0 and names != ["./"]:
            return names
        if process.returncode != 0 and top == folder and head(folder):
            raise _failure(process)
    if not (folder / ".gitignore").exists():
        return None
    with tempfile.TemporaryDirectory() as scratch:
        _must(Path(scratch), "init", "--quiet")
        return list(filter(None, _must(folder, f"--git-dir={scratch}/.git", *listing).split("\0")))


def nearest_copy(address: str, commit: str, *folders: Path) -> str:
    """A clone in one of these folders, as NAME or OWNER/NAME, that holds the commit. Else the address."""
    *_, owner, name = ["", *re.split("[/:]", address.rstrip("/").removesuffix(".git"))]
    copies = (
        folder.expanduser().absolute() / part for folder in folders for part in (name, Path(owner, name))
    )
    return next((str(each) for each in copies if (each / ".git").exists() and _commit(each, commit)), address)


def check_reachable(address: str) -> None:
    """Raise `CheckoutFailed` unless the repository answers and holds a branch."""
    _check_address(address)
    with tempfile.TemporaryDirectory() as nowhere:
        if not _must(Path(nowhere), "ls-remote", "--heads", "--", address, timeout=PROBE_SECONDS):
            raise CheckoutFailed(f"{redact(address)} is an empty repository.")


def _check_address(address: str) -> None:
    if not _ADDRESS.fullmatch(address):
        raise CheckoutFailed(f"{redact(address)!r} is no https, ssh, git or file URL and no absolute path.")


def _is_at(folder: Path, current: str, ref: str, update: bool) -> bool:
    if is_pinned(ref):
        return current.startswith(ref.lower())
    asked_before = _git(folder, "config", "--local", "--get", "vulnbench.ref")
    return not update and (asked_before.returncode != 0 or asked_before.stdout.strip() == ref)


def _move(folder: Path, address: str, ref: str, *, shallow: bool = False) -> str:
    # A user's own full clone must not become a shallow one.
    depth = ["--depth=1"] if shallow or (folder / ".git" / "shallow").exists() else []
    if is_pinned(ref):
        commit = _fetch_commit(folder, address, ref.lower(), depth)
    else:
        _must(folder, "fetch", "--quiet", "--no-tags", *depth, "--", address, ref or "HEAD")
        commit = _must(folder, "rev-parse", "--verify", "FETCH_HEAD^{commit}")
    switch = _git(folder, "checkout", "--quiet", "--detach", commit)
    # git exits 0 although it could not write some files, as on a full disk.
    if switch.returncode != 0 or re.search(r"^error: ", switch.stderr, re.MULTILINE):
        raise _failure(switch)
    _must(folder, "config", "--local", "vulnbench.ref", ref)
    return commit


def _fetch_commit(folder: Path, address: str, wanted: str, depth: list[str]) -> str:
    clones = filter(None, os.environ.get("VULNBENCH_CLONES", "").split(os.pathsep))
    address = nearest_copy(address, wanted, *map(Path, clones))
    if len(wanted) == _FULL_HASH_LENGTH:
        _git(folder, "fetch", "--quiet", "--no-tags", *depth, "--", address, wanted)
    if commit := _commit(folder, wanted):
        return commit
    # No server expands a short hash, and some refuse a full one. Audited commits often
    # survive only in a pull request, so every ref is searched.
    deepen = ["--unshallow"] if (folder / ".git" / "shallow").exists() else []
    _must(folder, "fetch", "--quiet", "--no-tags", *deepen, "--", address, "+refs/*:refs/fetched/*")
    if commit := _commit(folder, wanted):
        return commit
    raise CheckoutFailed(f"{redact(address)} has no commit {wanted}, or several that start so.")


def _held(folder: Path, commit: str) -> str:
    if _REF.fullmatch(commit) and (full := _commit(folder, commit)):
        return full
    raise CheckoutFailed(f"{folder} does not hold the commit {commit[:12]}.")


def _commit(folder: Path, name: str) -> str | None:
    return _git(folder, "rev-parse", "--quiet", "--verify", f"{name}^{{commit}}").stdout.strip() or None


def _must(folder: Path, *arguments: str, timeout: float = FETCH_SECONDS) -> str:
    process = _git(folder, *arguments, timeout=timeout)
    for pause in RETRY_SECONDS:
        if process.returncode != 0 and _PASSING_TROUBLE.search(process.stderr):
            time.sleep(pause)
            process = _git(folder, *arguments, timeout=timeout)
    if process.returncode != 0:
        raise _failure(process)
    return process.stdout.strip()


def _failure(process: subprocess.CompletedProcess[str]) -> CheckoutFailed:
    if "could not read Username" in process.stderr:  # GitHub asks for a login in place of a 404
        return CheckoutFailed("The repository has been removed, or is private: the server wants a login.")
    return CheckoutFailed(f"git failed: {' '.join(last_words(process).split())}")


def _git(folder: Path, *arguments: str, timeout: float = FETCH_SECONDS) -> subprocess.CompletedProcess[str]:
    # The user's own settings, and the ways to their credentials.
    settings = variables_like(
        "GIT_*", "GCM_*", "GH_CONFIG_DIR", "SSH_*", "KRB5*", "DBUS_*", "XDG_*", "*_PROXY"
    )
    try:
        return run_program(
            ["git", "--git-dir=.git", "--work-tree=.", *_OPTIONS, *arguments],
            cwd=folder,
            env={**settings, **_ENVIRONMENT},
            timeout=timeout,
        )
    except CellFailed as error:
        raise CheckoutFailed(str(error)) from None
