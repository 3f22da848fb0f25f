"""The Dagster instance of a workspace, shared by the command line, the UI and the daemon."""

import os
import re
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import dagster as dg
import yaml
from sqlalchemy.exc import OperationalError

from vulnbench_dagster.core.errors import BadInput, VulnbenchError
from vulnbench_dagster.core.workspace import BUNDLED, Workspace
from vulnbench_dagster.plumbing.files import read_text, write_atomically
from vulnbench_dagster.store.format import claim_format


def dagster_home(workspace: Workspace) -> Path:
    """`DAGSTER_HOME`, else a folder of the workspace that is set up from `resources/dagster.yaml`."""
    if home := os.environ.get("DAGSTER_HOME"):
        return Path(home)
    claim_format(workspace)
    own = workspace.resources / "dagster.yaml"
    try:
        config = dict(yaml.safe_load(read_text(own if own.exists() else BUNDLED / "dagster.yaml")) or {})
    except (yaml.YAMLError, TypeError, ValueError) as error:
        raise BadInput(f"{own} is not a YAML mapping: {error}") from error
    # These are relative for a plain `dagster dev` in the workspace; a command may start in any folder.
    _anchor(config, workspace.root)
    path = workspace.folder("dagster") / "dagster.yaml"
    if not path.exists() or path.read_text() != yaml.safe_dump(config):
        write_atomically(path, yaml.safe_dump(config))
    return path.parent


def _anchor(section: object, root: Path) -> None:
    if isinstance(section, dict):
        if isinstance(section.get("base_dir"), str):
            section["base_dir"] = str(root / section["base_dir"])
        for inner in section.values():
            _anchor(inner, root)


def open_instance(workspace: Workspace) -> dg.DagsterInstance:
    home = dagster_home(workspace)
    # Two processes that create the instance's tables at once trip over each other.
    with workspace.lock("dagster"):
        try:
            instance = dg.DagsterInstance.from_config(str(home))
            instance.get_dynamic_partitions("target")
            instance.get_run_ids(limit=1)
            _ = instance.run_launcher
        except dg.DagsterInvalidConfigError as error:
            if unset := sorted(set(re.findall(r'variable "(\w+)" which is not set', str(error)))):
                raise BadInput(f"dagster.yaml needs {' and '.join(unset)} in the environment.") from error
            raise BadInput(f"Cannot use dagster.yaml: {error}") from error
        except Exception as error:
            raise VulnbenchError(f"Cannot open the Dagster instance: {error.__cause__ or error}") from error
    return instance


@contextmanager
def storage_errors() -> Iterator[None]:
    """Names the cause when Dagster's own database fails, as it does on a full disk."""
    try:
        yield
    except (OperationalError, sqlite3.OperationalError) as error:
        cause = getattr(error, "orig", error)
        raise VulnbenchError(
            f"Dagster cannot keep its run history: {cause}. Is the disk full, or its database down? "
            "Finished calls and cells are kept: run the same command to go on."
        ) from error
