"""Changes the model axis in `partitions/models.toml`."""

from datetime import date
from typing import NamedTuple

from vulnbench_dagster.automation.releases import changing_releases, read_releases
from vulnbench_dagster.core.errors import unknown
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.declarations.axes import DeclaredModel, declared_models
from vulnbench_dagster.declarations.editing import editing, remove_table
from vulnbench_dagster.providers import find_model

_STATES = {
    "smoke": "new release, waits for its smoke test",
    "race": "new release, races against the present best",
    "beaten": "lost its race.",
    "matrix": "new release, its cells are being filled",
    "rejected": "failed its smoke test.",
}


class ModelRow(NamedTuple):
    name: str
    spec: str
    cutoff: date | None
    state: str


def add_model(workspace: Workspace, spec: str, cutoff: date | None = None) -> bool:
    """False when it was declared already."""
    find_model(workspace, spec)
    is_new = spec not in declared_models(workspace)
    with editing(workspace, workspace.partitions / "models.toml") as document:
        document.setdefault(spec, {})
        if cutoff:
            document[spec]["cutoff"] = cutoff
    return is_new


def remove_model(workspace: Workspace, spec: str) -> None:
    """What it has produced stays in the store."""
    if spec not in (known := [row[0] for row in model_rows(workspace)]):
        raise unknown("model", spec, known)
    with changing_releases(workspace) as releases:
        releases.found.pop(spec, None)
    with editing(workspace, workspace.partitions / "models.toml") as document:
        if spec in document:
            remove_table(document, spec)


def model_rows(workspace: Workspace) -> list[ModelRow]:
    declared = declared_models(workspace)
    states = dict.fromkeys(declared, "declared") | {
        spec: f"{_STATES[release.stage]} {release.note}".strip()
        for spec, release in read_releases(workspace).found.items()
        if release.stage != "done" and not (release.stage == "beaten" and spec in declared)
    }
    known = {name: declared.get(name, DeclaredModel()) for name in states}
    return [ModelRow(name, each.spec or name, each.cutoff, states[name]) for name, each in known.items()]
