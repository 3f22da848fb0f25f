"""Finds the two commits of an advisory's pair, or says why it has none."""

import re
from collections.abc import Sequence

from pydantic import ValidationError

from vulnbench_dagster.core.errors import explain
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.corpora.pairs.clones import Clone, clone_of
from vulnbench_dagster.corpora.pairs.declared import NoSourceChanged, Pair, UnusablePair
from vulnbench_dagster.corpora.pairs.files import is_product_code
from vulnbench_dagster.datasets.advisories.reading import Advisory

_VERSION = re.compile(r"\d+(\.\d+)+[\w.+-]*")


class Dropped(UnusablePair):
    def __init__(self, kind: str, why: str) -> None:
        super().__init__(why)
        self.kind = kind


def pair_of(workspace: Workspace, advisory: Advisory, *, max_files: int, max_lines: int) -> Pair:
    """Raises `UnusablePair` or `CheckoutFailed`."""
    addresses = list(dict.fromkeys(address for address, _ in advisory.fixes))
    if len({address.lower() for address in addresses}) > 1:
        raise Dropped("several fixes", "It names commits of several repositories.")
    with clone_of(workspace, addresses[0]) as clone:
        commits = list(dict.fromkeys(clone.fetch(commit) for _, commit in advisory.fixes))
        before, after = _ends(clone, commits)
        changed = [(each.before, each.after) for each in clone.changes(clone.fetch(before), after)]
        code = [paths for paths in changed if any(map(is_product_code, filter(None, paths)))]
        if len(code) > max_files:
            raise Dropped("too large", f"The fix changes {len(code)} source files.")
        names = [path for paths in code for path in paths if path]
        removed, added = clone.changed_lines(before, after, names) if code else ([], [])
    if [_VERSION.sub("", line) for line in removed] == [_VERSION.sub("", line) for line in added]:
        raise NoSourceChanged("The fix changes only tests, documentation, settings or a version number.")
    if len(removed) + len(added) > max_lines:
        raise Dropped("too large", f"The fix changes {len(removed) + len(added)} lines of source.")
    try:
        return Pair(
            id=advisory.pair_id,
            repository=addresses[0],
            vulnerable=before,
            fixed=(after,),
            cwes=advisory.cwes,
            published=advisory.published,
        )
    except ValidationError as error:
        raise UnusablePair(f"{explain(error)}.") from None


def _ends(clone: Clone, commits: Sequence[str]) -> tuple[str, str]:
    """Commits in a row are one fix. So are copies of one commit on several branches."""
    parents = {commit: clone.parents(commit) for commit in commits}
    if not (plain := {commit: found[0] for commit, found in parents.items() if len(found) == 1}):
        if any(parents.values()):
            raise Dropped("merge", "The fix is a merge, which may bring any other change with it.")
        raise NoSourceChanged("The fix is the repository's first commit.")
    tips = sorted(plain.keys() - set(plain.values()), key=lambda tip: (clone.committed_at(tip), tip))
    if len({clone.subject(tip) for tip in tips}) > 1:
        raise Dropped("several fixes", "No one of its commits is known to hold the whole fix.")
    before = tips[0]
    while before in plain:
        before = plain[before]
    return before, tips[0]
