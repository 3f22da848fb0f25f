"""Ways of detecting: one file each, with its prompts beside it. Steps that several share are in `steps`."""

import re
from copy import copy
from typing import Any

from vulnbench_dagster.conditions.base import Condition
from vulnbench_dagster.core.errors import BadInput, unknown
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.declarations.axes import OwnCondition, declared_conditions
from vulnbench_dagster.plugins import discover, plugins, with_problems
from vulnbench_dagster.scanners.base import Scanner

# The id names Dagster assets. Two characters are left to conditions that are written in Python.
_OWN_ID = re.compile(r"[A-Za-z][A-Za-z0-9_-]{2,39}")
_NUMBERED_ID = re.compile(r"([A-Z])(\d+)")


def conditions(workspace: Workspace) -> dict[str, Condition[Any]]:
    """By id: baselines, then hybrids, then the rest."""
    discover("vulnbench_dagster.scanners", Scanner, workspace)  # refuses two of one name
    found: dict[str, Condition[Any]] = {}
    for kind in discover(__name__, Condition, workspace, "id").values():
        for condition in kind.instances(workspace):
            _add(found, condition)
    for name, own in declared_conditions(workspace).conditions.items():
        # One whose base is in a broken plug-in goes missing with it.
        if _named(found, own.base) or not plugins(workspace).problems:
            _add(found, _derived(workspace, name, own, found))
    return {name: found[name] for name in sorted(found, key=_place)}


def _place(name: str) -> tuple[bool, bool, str, int]:
    if numbered := _NUMBERED_ID.fullmatch(name):
        return False, numbered[1] == "A", numbered[1], int(numbered[2])
    return True, False, name, 0


def find_condition(workspace: Workspace, known: dict[str, Condition[Any]], name: str) -> Condition[Any]:
    if condition := _named(known, name):
        return condition
    raise with_problems(unknown("condition", name, known), workspace)


def is_broken(workspace: Workspace, known: dict[str, Condition[Any]], name: str) -> bool:
    """It is unknown, and may be in a plug-in that does not load."""
    return not _named(known, name) and bool(plugins(workspace).problems)


def _named(known: dict[str, Condition[Any]], name: str) -> Condition[Any] | None:
    return known.get(name) or known.get(name.upper())


def _add(found: dict[str, Condition[Any]], condition: Condition[Any]) -> None:
    """An asset's name has no hyphen, so `a-b` and `a_b` are one id."""
    if condition.id.replace("-", "_") in {name.replace("-", "_") for name in found}:
        raise BadInput(f"Two conditions have the id {condition.id!r}.")
    found[condition.id] = condition


def _derived(
    workspace: Workspace, name: str, own: OwnCondition, known: dict[str, Condition[Any]]
) -> Condition[Any]:
    try:
        if not _OWN_ID.fullmatch(name):
            raise BadInput("Name it with 3 to 40 letters, digits, _ and -, a letter first.")
        base = find_condition(workspace, known, own.base)
        for knob in own.knobs.keys() - (base.knobs.model_fields.keys() - base.knobs.secrets()):
            raise unknown(f"knob of {base.id}:", knob, base.knobs.model_fields.keys() - base.knobs.secrets())
        base.knobs.pick(own.knobs)
    except BadInput as error:
        raise BadInput(f"partitions/conditions.toml, [conditions.{name}]: {error}") from None
    derived = copy(base)
    derived.id, derived.base, derived.presets = name, base.base or base.id, {**base.presets, **own.knobs}
    derived.title = own.title or f"{base.id} with {own.prompt or ', '.join(own.knobs) or 'another name'}"
    derived.prompt_file = workspace.root / own.prompt.expanduser() if own.prompt else base.prompt_file
    return derived
