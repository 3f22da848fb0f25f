"""Asks which apps to install, and where each one is or should go."""

from collections.abc import Mapping, Sequence

from vulnbench_dagster.api.menus import Menus
from vulnbench_dagster.api.workspace import Workspace
from vulnbench_dagster.cli.interactive.questions import Cancelled, ask_folder, pick_many, pick_one
from vulnbench_dagster.cli.render.targets import print_declared
from vulnbench_dagster.cli.render.terminal import complain
from vulnbench_dagster.core.errors import VulnbenchError

_LONGEST_ALIGNED_NAME = 28


def menu(workspace: Workspace) -> int:
    menus = Menus(workspace)
    return 0 if all(obtain(menus, pick_many("Apps to install", aligned(menus.apps()))).values()) else 1


def aligned(rows: Mapping[str, tuple[str, str, str]]) -> dict[str, str]:
    """Menu lines, from what each target is, who labelled it, and its state."""
    width = min(max(map(len, rows)), _LONGEST_ALIGNED_NAME)
    return {
        name: f"{name:{width}}  [{labels}] {about}{state and f' ({state})'}"
        for name, (about, labels, state) in rows.items()
    }


def obtain(menus: Menus, names: Sequence[str]) -> dict[str, list[str]]:
    """The targets that each app gave: none when it was skipped, several for a data set."""
    ways = {"all": "Clone them all", "each": "Decide for each"}
    clone_all = len(names) > 1 and pick_one(f"How to get these {len(names)} apps?", ways) == "all"
    return {name: _obtain(menus, name, "clone" if clone_all else None) for name in names}


def _obtain(menus: Menus, name: str, way: str | None) -> list[str]:
    """Asks again after a failure."""
    ways = {
        "clone": f"Clone its pinned commit into {menus.usual_folder(name)}",
        "copy": "Point at a copy that I have",
        "elsewhere": "Clone it into another folder",
        "skip": "Skip it",
    }
    while (way := way or pick_one(f"Where is {name}?", ways)) != "skip":
        folder = menus.usual_folder(name) if way == "clone" else ask_folder("Folder:")
        try:
            declared = menus.install(
                name,
                folder,
                lambda ids: pick_many(f"Projects of {name}", {each: each for each in ids}),
                clone=way != "copy",
            )
        except Cancelled:
            raise
        except VulnbenchError as error:
            complain(str(error))
            way = None
        else:
            print_declared(declared)
            return list(declared.summaries)
    return []
