"""Catches source that has moved away from its labels, which would otherwise be scored on wrong lines."""

from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path

from vulnbench_dagster.core.errors import BadInput
from vulnbench_dagster.core.labels import GroundTruth
from vulnbench_dagster.core.targets import Target
from vulnbench_dagster.corpora.checkout import CheckoutFailed, changed_since, files_at, head
from vulnbench_dagster.corpora.tree import content_hash
from vulnbench_dagster.places.paths import PathIndex

Selector = Callable[[Sequence[str]], Collection[str]]
"""Picks, from the paths of a tree, those that detectors must see."""


def check_unmoved(
    target: Target, truth: GroundTruth, root: Path, files: Collection[str], examined: Selector
) -> str | None:
    """Labels vouch for their source by `checksums` in their details, or else by a commit.

    Raises `BadInput` when it has moved. Returns a caveat when that cannot be told.
    """
    commit = target.commit or truth.details.get("commit")
    if checksums := truth.details.get("checksums"):
        _refuse(_not_as_hashed(root, PathIndex(files), checksums), root, commit)
        return None
    if not commit:
        return None
    labelled = labelled_files(truth, files)
    try:
        if not head(root):
            return "The source is no git checkout, so it was not checked against the commit of its labels."
        committed = files_at(root, commit)
        # Labels that are prose, or that name a case, may be about any file, also one that is gone.
        watched = labelled or examined(sorted({*files, *committed}))
        _refuse(changed_since(root, commit, watched), root, commit)
    except CheckoutFailed as error:
        raise BadInput(
            f"The source cannot be checked against its labels: {error} {_way_back(commit)}"
        ) from None
    if unchecked := sorted(labelled - committed):
        return (
            f"{len(unchecked)} labelled file(s), such as {unchecked[0]}, are in no commit to check against."
        )
    return None


def _refuse(moved: Collection[str], root: Path, commit: str | None) -> None:
    if moved:
        raise BadInput(
            f"The source has moved away from its labels: {len(moved)} file(s) in {root} changed, "
            f"such as {', '.join(sorted(moved)[:3])}. {_way_back(commit)}"
        )


def labelled_files(truth: GroundTruth, files: Collection[str]) -> set[str]:
    """Those of `files` that a label names, as its own place or as another where a finding counts."""
    others = (place["file"] for label in truth.labels for place in label.details.get("also_at", ()))
    named, index = {*others, *(label.file for label in truth.labels if label.file)}, PathIndex(files)
    return {path for file in named if (path := index.resolve(file))}


def _not_as_hashed(root: Path, index: PathIndex, checksums: Mapping[str, str]) -> set[str]:
    return {
        file
        for file, checksum in checksums.items()
        if not (path := index.resolve(file)) or content_hash(root, path) != checksum
    }


def _way_back(commit: str | None) -> str:
    if commit == "HEAD":
        return "Undo the changes, or commit them together with their labels."
    if not commit:
        return "Restore them, or bring the labels and their checksums up to date."
    return (
        f"The labels describe commit {commit[:12]}: undo any edits and go back to it (for an app of the "
        "catalog, `vulnbench targets --update` goes back), or bring the labels and that commit up to date."
    )
