"""The apps that can be installed as targets. The list itself is data, in `bundled/catalog`."""

import os
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from vulnbench_dagster.core.errors import unknown
from vulnbench_dagster.core.files import read_toml
from vulnbench_dagster.core.workspace import BUNDLED, Workspace

FOLDER = BUNDLED / "catalog"


class Pin(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    repository: str
    commit: str = Field(pattern=r"^[0-9a-f]{40}$")


class App(Pin):
    about: str
    ground_truth: str
    labels_from: str | None = None
    labelled_by: str
    is_data_set: bool = False
    """The repository holds labels for many projects, and none of their source."""
    target: dict[str, Any] = {}


class Catalog(BaseModel):
    model_config = ConfigDict(extra="forbid", defer_build=True)

    label_repositories: dict[str, Pin] = {}
    apps: dict[str, App]

    def find(self, name: str) -> str:
        """The catalog's own spelling of a name."""
        for known in self.apps:
            if known.lower() in (name.lower(), f"realvuln-{name.lower()}"):
                return known
        raise unknown("app", name, self.apps)


def catalog() -> Catalog:
    return _read(FOLDER / "catalog.toml")


def default_folder(workspace: Workspace, name: str) -> Path:
    return workspace.root / Path(os.environ.get("VULNBENCH_TARGETS_DIR") or "targets").expanduser() / name


def labels_folder(workspace: Workspace, app: App, source: Path) -> Path:
    """The folder that the app's `ground_truth` starts from."""
    if app.labels_from is None:
        return source
    return FOLDER if app.labels_from == "bundled" else default_folder(workspace, f"{app.labels_from}-labels")


def catalog_settings(workspace: Workspace, name: str, source: object) -> dict[str, Any]:
    """What a declared target that is named for an app, and gives its source, may leave out."""
    app = catalog().apps.get(name)
    if app is None or app.is_data_set or not isinstance(source, str):
        return {}
    labels = labels_folder(workspace, app, Path(source)) / app.ground_truth
    # Labels in the app's own repository move with it, so any commit will do, and no edit since.
    return {"ground_truth": labels, "commit": app.commit if app.labels_from else "HEAD", **app.target}


@cache
def _read(path: Path) -> Catalog:
    return read_toml(path, Catalog)
