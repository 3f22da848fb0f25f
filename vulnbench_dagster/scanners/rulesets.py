"""Resolves the name of a Semgrep rule set to local files, so that a result can be traced to its rules."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from vulnbench_dagster.core.errors import BadInput
from vulnbench_dagster.core.files import write_atomically
from vulnbench_dagster.core.fingerprint import file_hash, fingerprint
from vulnbench_dagster.core.workspace import BUNDLED, Workspace

_REGISTRY_NAME = re.compile(r"[prs]/[\w.:/-]+")
_WAYS_OUT = (
    """Use the offline pack with --config '{"semgrep_ruleset": "builtin"}', or give a local path there."""
)


@dataclass(frozen=True)
class Ruleset:
    path: Path
    hash: str


def resolve_ruleset(workspace: Workspace, name: str) -> Ruleset:
    path = BUNDLED / "rules" if name == "builtin" else workspace.locate(name)
    if not (name and path.exists()):
        if not _REGISTRY_NAME.fullmatch(name):
            raise BadInput(f"There is no Semgrep rule file or folder at {name!r}. {_WAYS_OUT}")
        path = _saved(workspace, name)
    files = (
        [path] if path.is_file() else [file for file in path.rglob("*") if file.suffix in (".yaml", ".yml")]
    )
    if not files:
        raise BadInput(f"{path} holds no Semgrep rule files (*.yaml, *.yml).")
    return Ruleset(path, fingerprint(sorted(map(file_hash, files))))


def _saved(workspace: Workspace, name: str) -> Path:
    """A registry set changes over time, so the first download is kept and used from then on."""
    path = workspace.folder("rulesets") / f"{fingerprint(name)}.yaml"
    with workspace.lock("rulesets"):
        if not path.exists():
            write_atomically(path, _download(name))
    return path


def _download(name: str) -> str:
    import httpx
    import yaml

    registry = os.environ.get("SEMGREP_URL", "https://semgrep.dev").rstrip("/")
    try:
        text = httpx.get(f"{registry}/c/{name}", timeout=30, follow_redirects=True).raise_for_status().text
        rules = yaml.safe_load(text)
    except (httpx.HTTPError, yaml.YAMLError) as error:
        cause = str(error).partition("\n")[0]
        raise BadInput(f"Cannot download the Semgrep rule set {name} ({cause}). {_WAYS_OUT}") from None
    if not (isinstance(rules, dict) and rules.get("rules")):
        raise BadInput(f"The Semgrep registry sent no rules for {name}. {_WAYS_OUT}")
    return text
