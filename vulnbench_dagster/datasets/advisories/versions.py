"""The frozen versions of a set of pairs: `datasets/NAME/v1.toml` and on."""

from collections.abc import Sequence
from pathlib import Path

import tomlkit

from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.corpora.naming import name_from
from vulnbench_dagster.corpora.pairs.declared import Pair
from vulnbench_dagster.plumbing.files import write_atomically


def folder_of_set(workspace: Workspace, name: str) -> Path:
    return (workspace.root / "datasets" / name_from(name)).resolve()


def newest_version(folder: Path) -> Path | None:
    found = [path for path in folder.glob("v*.toml") if path.stem[1:].isdecimal()]
    return max(found, key=_number, default=None)


def write_version(folder: Path, pairs: Sequence[Pair], origin: str) -> Path:
    last = newest_version(folder)
    path = folder / f"v{_number(last) + 1 if last else 1}.toml"
    tables = [pair.model_dump(exclude_defaults=True) | {"fixed": pair.fixed[-1]} for pair in pairs]
    heading = f"# From the advisories of {' '.join(origin.split())}. The labels are derived.\n\n"
    write_atomically(path, heading + tomlkit.dumps({"pair": tables}))
    return path


def _number(path: Path) -> int:
    return int(path.stem[1:])
