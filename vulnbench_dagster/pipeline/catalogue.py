"""Describes the conditions and knobs, for `vulnbench list` and the manual."""

import inspect
import json
from collections import defaultdict

from pydantic_core import to_jsonable_python

from vulnbench_dagster.conditions import conditions
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.scoring import families


def condition_rows(workspace: Workspace) -> list[tuple[str, str, str, str]]:
    """Id, title, what it needs, and description."""
    return [
        (
            each.id,
            each.title,
            ", ".join(
                [each.needs, *([each.scanner.name] if each.scanner else []), *["model"] * each.uses_model]
            ),
            " ".join((inspect.getdoc(each) or "").split()),
        )
        for each in conditions(workspace).values()
    ]


def knob_rows(workspace: Workspace) -> list[tuple[str, str, str, str]]:
    """Name, who takes it, default as JSON, and meaning."""
    owners = {name: each.knobs for name, each in conditions(workspace).items()}
    owners |= {f"{name} scoring": each.knobs for name, each in families().items()}
    takers = defaultdict(list)
    for owner, knobs in owners.items():
        for name, knob in knobs.model_fields.items():
            default = json.dumps(to_jsonable_python(knob.get_default(call_default_factory=True)))
            takers[name, default, " ".join((knob.description or "").split())].append(owner)
    return [(name, " ".join(names), default, meaning) for (name, default, meaning), names in takers.items()]
