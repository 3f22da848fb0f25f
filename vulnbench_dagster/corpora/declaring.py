"""Edits `partitions/targets.toml`, and keeps the user's comments and other keys."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import tomlkit

from vulnbench_dagster.core.errors import unknown
from vulnbench_dagster.core.progress import Progress
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.corpora.corpus import Corpus, load_corpus
from vulnbench_dagster.corpora.targets import declarations, declared_targets, remember, target_from
from vulnbench_dagster.declarations.editing import editing, remove_table


def declare(
    workspace: Workspace, name: str, settings: Mapping[str, Any], progress: Progress | None = None
) -> Corpus:
    """Add a table, or change its keys; None removes a key. A target that cannot be scored is not written."""
    with editing(workspace, declarations(workspace)) as document:
        declared_targets(workspace)  # names the fault of a broken file
        table = document.setdefault(name, tomlkit.table())
        for key, value in settings.items():
            if value is None:
                table.pop(key, None)
            else:
                table[key] = _portable(workspace, value) if isinstance(value, Path) else value
        return load_corpus(
            target_from(workspace, name, document.unwrap()[name]), workspace, progress or Progress()
        )


def undeclare(workspace: Workspace, name: str) -> None:
    """The target is still known by name, so that its stored results can be scored again."""
    targets = declared_targets(workspace)
    if name not in targets:
        raise unknown("declared target", name, targets)
    with editing(workspace, declarations(workspace)) as document:
        remove_table(document, name)
    remember(workspace, targets[name])


def _portable(workspace: Workspace, path: Path) -> str:
    return (path.relative_to(workspace.root) if path.is_relative_to(workspace.root) else path).as_posix()
