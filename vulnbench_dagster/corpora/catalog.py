"""The apps that can be installed as targets. The list itself is data, in `bundled/catalog`."""

from functools import cache
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from vulnbench_dagster.core.targets import Target
from vulnbench_dagster.core.workspace import BUNDLED, Workspace
from vulnbench_dagster.plumbing.files import read_toml

FOLDER = BUNDLED / "catalog"


class Pin(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    repository: str
    commit: str = Field(pattern=r"^[0-9a-f]{40}$")


class Entry(Pin):
    about: str
    ground_truth: str
    labels_from: str | None = None
    labelled_by: str
    is_data_set: bool = False
    """The repository holds labels for many projects, and none of their source."""
    has_pairs: bool = False
    """The repository lists real fixes in many others, which `targets --all` therefore does not clone."""
    target: dict[str, Any] = {}

    def labels_folder(self, workspace: Workspace, source: Path) -> Path:
        """The folder that `ground_truth` starts from."""
        if self.labels_from is None:
            return source
        return FOLDER if self.labels_from == "bundled" else workspace.root / "targets" / self.labels_from

    def is_used_by(self, target: Target) -> bool:
        return target.ground_truth.as_posix().endswith(f"/{self.ground_truth}")


class Catalog(BaseModel):
    model_config = ConfigDict(extra="forbid", defer_build=True)

    label_repositories: dict[str, Pin] = {}
    apps: dict[str, Entry]

    def spelling(self, name: str) -> str | None:
        """The catalog's own name for an app, whatever its case, and with its label repository's prefix."""
        for known, app in self.apps.items():
            if name.lower() in (known.lower(), known.lower().removeprefix(f"{app.labels_from}-")):
                return known
        return None

    def app_of(self, target: Target) -> str | None:
        """The app that a target is, or the data set that it is a project of."""
        for name, app in self.apps.items():
            if (app.is_data_set or name == target.name) and app.is_used_by(target):
                return name
        return None


def catalog() -> Catalog:
    return _read(FOLDER / "catalog.toml")


def catalog_settings(workspace: Workspace, name: str, source: object) -> dict[str, Any]:
    """What a declared target that is named for an app, and gives its source, may leave out."""
    app = catalog().apps.get(name)
    if app is None or app.is_data_set or not isinstance(source, str):
        return {}
    labels = app.labels_folder(workspace, Path(source)) / app.ground_truth
    # Labels in the app's own repository move with it, so any commit will do, and no edit since.
    return {"ground_truth": labels, "commit": app.commit if app.labels_from else "HEAD", **app.target}


@cache
def _read(path: Path) -> Catalog:
    return read_toml(path, Catalog)
