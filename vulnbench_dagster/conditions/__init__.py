"""Ways of detecting: one file each, with its prompts beside it. Steps that several share are in `steps`."""

from typing import Any

from vulnbench_dagster.conditions.base import Condition
from vulnbench_dagster.core.errors import BadInput, unknown
from vulnbench_dagster.core.registry import discover
from vulnbench_dagster.core.workspace import Workspace


def conditions(workspace: Workspace) -> dict[str, Condition[Any]]:
    """By id: baselines, then hybrids, then the rest."""
    found: dict[str, Condition[Any]] = {}
    for kind in discover(__name__, Condition, "id").values():
        for condition in kind.instances(workspace):
            if found.setdefault(condition.id, condition) is not condition:
                raise BadInput(f"Two conditions have the id {condition.id!r}.")
    return dict(sorted(found.items(), key=lambda item: (len(item[0]) > 2, item[0][0] == "A", item[0])))


def find_condition(known: dict[str, Condition[Any]], name: str) -> Condition[Any]:
    if condition := known.get(name) or known.get(name.upper()):
        return condition
    raise unknown("condition", name, known)
