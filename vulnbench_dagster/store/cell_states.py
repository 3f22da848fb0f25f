"""The last look at the declared cells. It is no part of the record: the next look replaces it."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict
from typing import Any

from vulnbench_dagster.core.evaluation import CellState
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.plumbing.files import write_atomically


def save_states(workspace: Workspace, states: Sequence[CellState]) -> None:
    if (rows := list(map(asdict, states))) != saved_states(workspace):
        write_atomically(workspace.state / "cells.json", json.dumps(rows))


def saved_states(workspace: Workspace) -> list[dict[str, Any]]:
    with suppress(FileNotFoundError, ValueError):
        return list(json.loads((workspace.state / "cells.json").read_bytes()))
    return []
