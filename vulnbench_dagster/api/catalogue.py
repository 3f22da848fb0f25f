"""`list`. Its tables are kept, since describing the conditions imports every one."""

import inspect
import json
from collections import defaultdict
from contextlib import suppress
from dataclasses import asdict, dataclass

from platformdirs import user_cache_path

from vulnbench_dagster.api.base import Handle
from vulnbench_dagster.core.fingerprint import fingerprint
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.plugins import entry_points, folder_stamp, package_stamp, plugins
from vulnbench_dagster.plumbing.files import read_text, write_atomically


@dataclass(frozen=True)
class Listing:
    conditions: list[dict[str, str]]
    """The id, title, needs and description of each."""
    knobs: list[dict[str, str]]
    """The name, takers, default (as JSON) and meaning of each."""
    problems: list[str]
    """Plug-ins that do not load."""


def listing(self: Handle) -> Listing:
    """The conditions and their knobs."""
    workspace = self.folders
    if folder_stamp(workspace) or entry_points():
        return _described(workspace)
    declared = [workspace.resources / "tools.toml", workspace.partitions / "conditions.toml"]
    key = fingerprint(package_stamp(), [path.exists() and read_text(path) for path in declared])
    kept = user_cache_path("vulnbench") / f"list-{key}.json"
    with suppress(OSError, ValueError, TypeError):
        return Listing(**json.loads(kept.read_bytes()))
    found = _described(workspace)
    with suppress(OSError):
        write_atomically(kept, json.dumps(asdict(found)))
    return found


def _described(workspace: Workspace) -> Listing:
    from pydantic_core import to_jsonable_python

    from vulnbench_dagster.conditions import conditions
    from vulnbench_dagster.scoring.families import families

    known = conditions(workspace)
    rows = [
        {
            "id": each.id,
            "title": each.title,
            "needs": ", ".join(
                [each.needs, *([each.scanner.name] if each.scanner else []), *["model"] * each.uses_model]
            ),
            "description": " ".join((inspect.getdoc(each) or "").split()),
        }
        for each in known.values()
    ]
    owners = [(name, each.knobs, each.presets) for name, each in known.items()]
    owners += [(f"{name} scoring", each.knobs, {}) for name, each in families(workspace).items()]
    takers = defaultdict(list)
    for owner, knobs, presets in owners:
        for name, knob in knobs.model_fields.items():
            default = to_jsonable_python(presets.get(name, knob.get_default(call_default_factory=True)))
            takers[name, json.dumps(default), " ".join((knob.description or "").split())].append(owner)
    described = [
        {"name": name, "of": " ".join(names), "default": default, "meaning": meaning}
        for (name, default, meaning), names in takers.items()
    ]
    return Listing(rows, described, list(plugins(workspace).problems))
