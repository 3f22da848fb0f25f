"""Finds what nothing needs. Only the kinds of file that are named here are ever pruned."""

import time
from pathlib import Path

from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.sharing import holdings
from vulnbench_dagster.store.log import entries

# A scan is stored before the results that use it, and a run that was cut short goes on from it.
_GRACE_SECONDS = 24 * 3600


def unneeded(workspace: Workspace) -> dict[str, list[Path]]:
    """By what they are."""
    state, evaluations = workspace.state, holdings.all_evaluations(workspace)
    ids = {None, *(each.evaluation_id for each in evaluations)}
    kept = [path for path in holdings.scans(workspace) if _is_old(path)]
    newest = workspace.database.resolve().parent
    found = {
        "Earlier builds of the database": [each for each in state.glob("generations/*") if each != newest],
        "Drafts that a kill left": list(state.glob("drafts/*")),
        "Scorecards of forgotten results": [
            entry.path for entry in entries(workspace) if holdings.evaluation_of(entry) not in ids
        ],
        "Scans and reports that no result uses": list({*kept} - holdings.named_by(evaluations, kept)),
    }
    return {what: sorted(paths) for what, paths in found.items() if paths}


def _is_old(path: Path) -> bool:
    return path.lstat().st_mtime < time.time() - _GRACE_SECONDS
