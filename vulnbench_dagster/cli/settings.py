"""Turns flags into the settings of a launch."""

import os
from typing import Any

from pydantic import ValidationError

from vulnbench_dagster.conditions import conditions
from vulnbench_dagster.core.errors import BadInput, explain
from vulnbench_dagster.core.evaluation import new_id
from vulnbench_dagster.core.knobs import secret_variable
from vulnbench_dagster.core.settings import Settings
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.plumbing.files import parse_json


def knobs_of(workspace: Workspace, config: str | None) -> dict[str, Any]:
    """The knobs of `--config`. A secret one moves to the environment, so that no run records it."""
    knobs = parse_json(config or "{}", "--config")
    if not isinstance(knobs, dict):
        raise BadInput("""--config takes a JSON object, such as '{"max_files": 20}'.""")
    for name in {name for each in conditions(workspace).values() for name in each.knobs.secrets()} & set(
        knobs
    ):
        os.environ[secret_variable(name)] = str(knobs.pop(name))
    return knobs


def settings_of(**flags: Any) -> Settings:
    if flags.get("budget") is not None:  # a command makes several Dagster runs, and has one budget
        flags = {"budget_id": new_id()} | flags
    try:
        return Settings(**{name: value for name, value in flags.items() if value is not None})
    except ValidationError as error:
        raise BadInput(f"Bad value for --{explain(error).replace('_', '-')}.") from None
