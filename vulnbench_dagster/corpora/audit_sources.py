"""Where an audited project's code lies, and how far it is the code that was audited."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from vulnbench_dagster.corpora.audit_sets import Codebase, Project
from vulnbench_dagster.corpora.checkout import CheckoutFailed, head, is_modified, is_pinned
from vulnbench_dagster.corpora.naming import name_from
from vulnbench_dagster.plumbing.secrets import redact


def folders_of(project: Project, root: Path) -> list[tuple[Codebase, Path]]:
    """A lone code base is the project's folder itself. Of several, each has a folder in it."""
    if len(project.codebases) == 1:
        return [(project.codebases[0], root)]
    names = [name_from(codebase.repository) for codebase in project.codebases]
    return [
        (codebase, root / (name if names.count(name) == 1 else f"{name}-{number}"))
        for number, (codebase, name) in enumerate(zip(project.codebases, names, strict=True), 1)
    ]


def source_notes(project: Project, root: Path | None) -> list[str]:
    """Without `root`, only what the data set itself shows."""
    places = folders_of(project, root or Path())
    found = [codebase for codebase, folder in places if root and folder.exists()]
    notes = []
    for codebase, folder in places:
        if found and codebase not in found:
            notes.append(f"The source lacks {redact(codebase.repo_url)}, so its bugs could not be found.")
        else:
            with suppress(CheckoutFailed):  # without git, a folder is like any copy that has no history
                notes += _doubts(codebase, folder, head(folder) if found else None)
    return notes


def _doubts(codebase: Codebase, folder: Path, commit: str | None) -> Iterator[str]:
    address = redact(codebase.repo_url)
    if not is_pinned(codebase.ref):
        at = f" The source is at {commit[:12]}." if commit else ""
        yield f"Unpinned: the data set names no commit of {address}, so its bugs may have been fixed.{at}"
    elif commit and not commit.startswith(codebase.ref.lower()):
        yield f"The source of {address} is at {commit[:12]}, and the audit was of {codebase.ref[:12]}."
    if commit and is_modified(folder):
        yield f"The source of {address} has local changes."
