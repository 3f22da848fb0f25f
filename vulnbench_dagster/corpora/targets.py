"""The targets that a workspace knows: bundled, declared, and those remembered from a command line."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import RootModel, ValidationError

from vulnbench_dagster.core.errors import BadInput, explain, unknown
from vulnbench_dagster.core.fingerprint import fingerprint
from vulnbench_dagster.core.targets import Target
from vulnbench_dagster.core.workspace import BUNDLED, Workspace
from vulnbench_dagster.corpora.catalog import catalog, catalog_settings
from vulnbench_dagster.plumbing.files import read_text, read_toml, write_atomically


def declarations(workspace: Workspace) -> Path:
    return workspace.partitions / "targets.toml"


def bundled_targets() -> dict[str, Target]:
    return _read(Workspace(BUNDLED), BUNDLED / "targets.toml")


def declared_targets(workspace: Workspace) -> dict[str, Target]:
    """Those in `partitions/targets.toml`: the only ones that automation runs."""
    return _read(workspace, declarations(workspace))


def remembered_targets(workspace: Workspace) -> dict[str, Target]:
    files = sorted((workspace.state / "targets").glob("*.json"))
    return {target.name: target for target in (Target.model_validate_json(read_text(file)) for file in files)}


def known_targets(workspace: Workspace) -> dict[str, Target]:
    return remembered_targets(workspace) | bundled_targets() | declared_targets(workspace)


def find_target(workspace: Workspace, name: str) -> Target:
    if target := (bundled_targets() | declared_targets(workspace)).get(name):
        return target
    if (file := _memory_of(workspace, name)).exists():
        return Target.model_validate_json(read_text(file))
    targets = known_targets(workspace)
    if app := catalog().spelling(name):
        advice = f"Did you mean {app!r}?" if app in targets else f"`vulnbench targets add {app}` installs it."
        raise BadInput(f"Unknown target {name!r}. {advice}")
    raise unknown("target", name, targets)


def without_lost_source(target: Target) -> Target:
    """Scoring needs no source, so a checkout that has been deleted since is no obstacle."""
    is_lost = target.source and not target.source.exists()
    return target.model_copy(update={"source": None}) if is_lost else target


def remember(workspace: Workspace, target: Target) -> None:
    """Keep a target that a command line described, so that the UI and later commands can name it."""
    if target.name not in bundled_targets() | declared_targets(workspace):
        write_atomically(_memory_of(workspace, target.name), target.model_dump_json())


def _memory_of(workspace: Workspace, name: str) -> Path:
    return workspace.state / "targets" / f"{fingerprint(name)}.json"


def target_from(workspace: Workspace, name: str, table: Mapping[str, Any]) -> Target:
    """A table with no `ground_truth`, named for a bundled target or an app, takes the rest from that."""
    defaults: dict[str, Any] = {}
    if "ground_truth" not in table:
        bundled = bundled_targets().get(name)
        defaults = bundled.model_dump() if bundled else catalog_settings(workspace, name, table.get("source"))
    try:
        target = Target.model_validate({**defaults, **table, "name": name})
    except ValidationError as error:
        raise BadInput(f"Target {name!r}: {explain(error)}.") from error
    places = {"ground_truth": target.ground_truth, "source": target.source}
    return target.model_copy(
        update={
            key: (workspace.root / place.expanduser()).resolve() for key, place in places.items() if place
        }
    )


def _read(workspace: Workspace, path: Path) -> dict[str, Target]:
    tables = read_toml(path, RootModel[dict[str, dict[str, Any]]]).root
    try:
        return {name: target_from(workspace, name, table) for name, table in tables.items()}
    except BadInput as error:
        raise BadInput(f"{path}: {error}") from error
