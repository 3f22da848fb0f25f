"""One clone of each repository, which holds only the commits that pairs need."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from vulnbench_dagster.core.fingerprint import fingerprint
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.corpora.checkout import fetch_into, git_output

CLONES_AT_ONCE = 4
_SAME_FILE = "--find-renames=30%"
"""Git's default of 50% loses a small file that a fix both moves and rewrites."""


@dataclass(frozen=True)
class Change:
    before: str | None
    after: str | None
    """None where the fix adds the file, or deletes it."""


@dataclass(frozen=True)
class Clone:
    folder: Path
    address: str

    def fetch(self, commit: str) -> str:
        """The full hash. Raises `CheckoutFailed`."""
        return fetch_into(self.folder, self.address, commit)

    def parents(self, commit: str) -> list[str]:
        # From the commit's own text, since a shallow clone hides the parents of its oldest commits.
        header = git_output(self.folder, "cat-file", "commit", commit).partition("\n\n")[0]
        return re.findall(r"^parent (\w+)$", header, re.MULTILINE)

    def committed_at(self, commit: str) -> datetime:
        seconds = git_output(self.folder, "log", "-1", "--no-show-signature", "--format=%ct", commit)
        return datetime.fromtimestamp(int(seconds), UTC)

    def subject(self, commit: str) -> str:
        """Without the tags that a backport gains, such as `[4.2.x]` and `(#123)`."""
        text = git_output(self.folder, "log", "-1", "--no-show-signature", "--format=%s", commit)
        return re.sub(r"\[.*?]|\(#\d+\)", "", text).strip()

    def changes(self, before: str, after: str) -> list[Change]:
        listed = git_output(self.folder, "diff-tree", "-r", "-z", "--name-status", _SAME_FILE, before, after)
        words, found = iter(filter(None, listed.split("\0"))), []
        for status in words:
            path = next(words)
            new = next(words) if status[0] == "R" else path
            found.append(Change(None if status == "A" else path, None if status == "D" else new))
        return found

    def changed_lines(self, before: str, after: str, paths: list[str]) -> tuple[list[str], list[str]]:
        """The text of those removed from these files, and of those added."""
        marks = ("--output-indicator-old=<", "--output-indicator-new=>")
        compare = ("--literal-pathspecs", "diff-tree", "-r", "-U0", *marks, _SAME_FILE, before, after)
        rows = git_output(self.folder, *compare, "--", *paths).split("\n")
        return [row[1:] for row in rows if row[:1] == "<"], [row[1:] for row in rows if row[:1] == ">"]

    def export(self, commit: str, destination: Path) -> None:
        git_output(self.folder, "read-tree", commit)
        git_output(self.folder, "checkout-index", "--all", f"--prefix={destination}/")


@contextmanager
def clone_of(workspace: Workspace, address: str) -> Iterator[Clone]:
    name = fingerprint(address)
    with workspace.lock(f"clone-{name}"):
        yield Clone(workspace.folder("pairs", "clones", name), address)
