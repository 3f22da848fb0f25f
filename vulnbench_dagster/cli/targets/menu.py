"""Asks which apps to install, and where each one is or should go."""

from collections.abc import Mapping, Sequence

from vulnbench_dagster.cli.progress import Lines
from vulnbench_dagster.cli.prompts import Cancelled, ask_folder, pick_many, pick_one
from vulnbench_dagster.cli.targets.adding import link, report
from vulnbench_dagster.cli.terminal import complain
from vulnbench_dagster.core.errors import VulnbenchError
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.corpora.catalog import catalog
from vulnbench_dagster.corpora.corpus import Corpus
from vulnbench_dagster.pipeline.installing import Installer

_LONGEST_ALIGNED_NAME = 28


def menu(workspace: Workspace) -> int:
    installed = Installer(workspace).installed()
    lines = {
        name: (app.about, app.labelled_by, "installed" if name in installed else "")
        for name, app in catalog().apps.items()
    }
    return 0 if all(obtain(workspace, pick_many("Apps to install", aligned(lines))).values()) else 1


def aligned(rows: Mapping[str, tuple[str, str, str]]) -> dict[str, str]:
    """Menu lines, from what each target is, who labelled it, and its state."""
    width = min(max(map(len, rows)), _LONGEST_ALIGNED_NAME)
    return {
        name: f"{name:{width}}  [{labels}] {about}{state and f' ({state})'}"
        for name, (about, labels, state) in rows.items()
    }


def obtain(workspace: Workspace, names: Sequence[str]) -> dict[str, list[str]]:
    """The targets that each app gave: none when it was skipped, several for a data set."""
    ways = {"all": "Clone them all", "each": "Decide for each"}
    clone_all = len(names) > 1 and pick_one(f"How to get these {len(names)} apps?", ways) == "all"
    installer = Installer(workspace, Lines())
    return {name: _obtain(installer, name, "clone" if clone_all else None) for name in names}


def _obtain(installer: Installer, name: str, way: str | None) -> list[str]:
    """Asks again after a failure."""
    ways = {
        "clone": f"Clone its pinned commit into {installer.folder(name)}",
        "copy": "Point at a copy that I have",
        "elsewhere": "Clone it into another folder",
        "skip": "Skip it",
    }
    while (way := way or pick_one(f"Where is {name}?", ways)) != "skip":
        folder = installer.folder(name) if way == "clone" else ask_folder("Folder:")
        try:
            if way != "copy":
                installer.fetch(name, folder)
            projects = []
            if catalog().apps[name].is_data_set:
                ids = [project.project_id for project in installer.projects(name, folder)]
                projects = pick_many(f"Projects of {name}", dict(zip(ids, ids, strict=True)))
            outcomes = list(link(installer, name, folder, projects, {}))
        except Cancelled:
            raise
        except VulnbenchError as error:
            complain(str(error))
            way = None
        else:
            report(outcomes)
            return [each.target.name for each in outcomes if isinstance(each, Corpus)]
    return []
