"""Catches source that has moved away from its labels, which would otherwise be scored on wrong lines."""

from collections.abc import Collection, Mapping
from pathlib import Path

from vulnbench_dagster.core.errors import BadInput
from vulnbench_dagster.core.labels import GroundTruth
from vulnbench_dagster.core.paths import PathIndex
from vulnbench_dagster.core.targets import Target
from vulnbench_dagster.corpora.checkout import CheckoutFailed, changed_since, head
from vulnbench_dagster.corpora.tree import content_hash


def check_unmoved(
    target: Target, truth: GroundTruth, root: Path, files: Collection[str], examined: Collection[str]
) -> str | None:
    """Labels vouch for their source by `checksums` in their details, or else by a commit.

    Raises `BadInput` when it has moved. Returns a caveat when that cannot be told.
    """
    commit = target.commit or truth.details.get("commit")
    index = PathIndex(files)
    if checksums := truth.details.get("checksums"):
        moved = _not_as_hashed(root, index, checksums)
    elif commit and head(root):
        # Labels that are prose, or that name a case, may be about any file.
        labelled = {path for file in _labelled_files(truth) if (path := index.resolve(file))}
        moved = _not_as_committed(root, commit, labelled or examined)
    elif commit:
        return "The source is no git checkout, so it was not checked against the commit of its labels."
    else:
        return None
    if moved:
        raise BadInput(
            f"The source has moved away from its labels: {len(moved)} file(s) in {root} changed, "
            f"such as {', '.join(sorted(moved)[:3])}. {_way_back(commit)}"
        )
    return None


def _labelled_files(truth: GroundTruth) -> set[str]:
    others = (place["file"] for label in truth.labels for place in label.details.get("also_at", ()))
    return {*others, *(label.file for label in truth.labels if label.file)}


def _not_as_hashed(root: Path, index: PathIndex, checksums: Mapping[str, str]) -> set[str]:
    return {
        file
        for file, checksum in checksums.items()
        if not (path := index.resolve(file)) or content_hash(root, path) != checksum
    }


def _not_as_committed(root: Path, commit: str, files: Collection[str]) -> set[str]:
    try:
        return changed_since(root, commit, files)
    except CheckoutFailed as error:
        raise BadInput(
            f"The source may have moved away from its labels: {error} {_way_back(commit)}"
        ) from None


def _way_back(commit: str | None) -> str:
    if commit == "HEAD":
        return "Undo the changes, or commit them together with their labels."
    if not commit:
        return "Restore them, or bring the labels and their checksums up to date."
    return (
        f"The labels describe commit {commit[:12]}: go back to it (for an app of the catalog, "
        "`vulnbench targets --update` does), or bring the labels and that commit up to date."
    )
