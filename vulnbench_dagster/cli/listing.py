"""The tables of `vulnbench list`. They are kept, since describing the conditions imports every one."""

import json
from contextlib import suppress

from platformdirs import user_cache_path

from vulnbench_dagster.core.fingerprint import code_version, fingerprint
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.plumbing.files import read_text, write_atomically

Tables = dict[str, list[list[str]]]
_DESCRIBED = (
    "conditions/**/*.py",
    "scanners/**/*.py",
    "scoring/**/*.py",
    "core/*.py",
    "pipeline/catalogue.py",
)


def listing(workspace: Workspace) -> Tables:
    tools = workspace.resources / "tools.toml"
    key = fingerprint(code_version(*_DESCRIBED), tools.exists() and read_text(tools))
    kept = user_cache_path("vulnbench") / f"list-{key}.json"
    with suppress(OSError, ValueError):
        return dict(json.loads(kept.read_bytes()))
    from vulnbench_dagster.pipeline.catalogue import condition_rows, knob_rows

    tables = {
        "conditions": [list(row[:3]) for row in condition_rows(workspace)],
        "knobs": [list(row) for row in knob_rows(workspace)],
    }
    with suppress(OSError):
        write_atomically(kept, json.dumps(tables))
    return tables
