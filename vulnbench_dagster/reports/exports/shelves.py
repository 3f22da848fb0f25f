"""Lays out formats that have one file for each project."""

from collections.abc import Iterable

from vulnbench_dagster.core.errors import BadInput
from vulnbench_dagster.corpora.naming import name_from


def shelved(files: Iterable[tuple[str, str, object]]) -> dict[str, object]:
    """From the detector, name and content of each file. Of several detectors, each gets a folder."""
    listed = list(files)
    is_one = len({detector for detector, _, _ in listed}) == 1
    documents: dict[str, object] = {}
    for detector, name, document in listed:
        path = name if is_one else f"{name_from(detector)}/{name}"
        if path in documents:
            raise BadInput(f"Two evaluations would both be {path}. Pick one with --target or --evaluation.")
        documents[path] = document
    return documents
