"""Resolves the name of a Semgrep rule set to its rules, so that a result can be traced to them."""

import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from vulnbench_dagster.core.errors import BadInput, CellFailed
from vulnbench_dagster.core.fingerprint import fingerprint
from vulnbench_dagster.core.workspace import BUNDLED, Workspace
from vulnbench_dagster.plumbing.files import read_text, write_atomically

_REGISTRY_NAME = re.compile(r"[prs]/[\w.:/-]+")
_SUFFIXES = (".yaml", ".yml")
_WAYS_OUT = (
    """Use the offline pack with --config '{"semgrep_ruleset": "builtin"}', or give a local path there. """
    "The knob can also stand under [knobs] in partitions/conditions.toml."
)


@dataclass(frozen=True)
class Ruleset:
    texts: dict[str, str]
    """Each file's rules, by its path within the set."""

    @property
    def hash(self) -> str:
        return fingerprint(sorted(self.texts.values()))

    def packed(self) -> dict[str, str]:
        """The same rules in the fewest files, none of which holds an id twice.

        Semgrep starts a process to check each file, which takes most of a small scan's time.
        """
        import yaml

        if len(self.texts) == 1:
            return self.texts
        files, packs = {}, list[dict[str, Any]]()
        for name, text in self.texts.items():
            if not (rules := _rules_in(text)):
                files[name] = text  # so that Semgrep's complaint names it
            for rule_id, rule in rules:
                if all(rule_id in pack for pack in packs):
                    packs.append({})
                next(pack for pack in packs if rule_id not in pack)[rule_id] = rule
        for number, pack in enumerate(packs):
            key = yaml.ScalarNode("tag:yaml.org,2002:str", "rules")
            listed = yaml.SequenceNode("tag:yaml.org,2002:seq", list(pack.values()))
            document = yaml.MappingNode("tag:yaml.org,2002:map", [(key, listed)])
            dumper = getattr(yaml, "CSafeDumper", yaml.SafeDumper)
            files[f"/{number}/rules.yaml"] = yaml.serialize(document, Dumper=dumper, allow_unicode=True)
        return files


def _rules_in(text: str) -> list[tuple[str, Any]]:
    """Each rule's id and YAML node, which keeps values as they are spelled. Empty for a faulty file."""
    import yaml

    try:
        document: Any = yaml.compose(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader))
        [(key, rules)] = document.value
        ids = [{name.value: value.value for name, value in rule.value}["id"] for rule in rules.value]
        return list(zip(map(str, ids), rules.value, strict=True)) if key.value == "rules" else []
    except (yaml.YAMLError, AttributeError, KeyError, TypeError, ValueError):
        return []


def resolve_ruleset(workspace: Workspace, name: str, *, download: bool = True) -> Ruleset:
    path = BUNDLED / "rules" if name == "builtin" else workspace.locate(name)
    if not (name and path.exists()):
        if not _REGISTRY_NAME.fullmatch(name):
            raise BadInput(f"There is no Semgrep rule file or folder at {name!r}. {_WAYS_OUT}")
        path = _saved(workspace, name, download)
    if path.is_file():
        return Ruleset({"rules.yaml": read_text(path)})
    # Hidden files, such as a checkout's .github, are YAML too, and Semgrep would refuse them.
    names = (file.relative_to(path).as_posix() for file in path.rglob("*") if file.suffix in _SUFFIXES)
    files = sorted(name for name in names if "/." not in f"/{name}")
    if not files:
        raise BadInput(f"{path} holds no Semgrep rule files (*.yaml, *.yml).")
    return Ruleset({file: read_text(path / file) for file in files})


def _saved(workspace: Workspace, name: str, download: bool) -> Path:
    """A registry set changes over time, so the first download is kept and used from then on."""
    path = workspace.folder("rulesets") / f"{fingerprint(name)}.yaml"
    if not (download or path.exists()):
        raise CellFailed(f"The Semgrep rule set {name} is not here yet. Its first run downloads it.")
    with workspace.lock("rulesets"):
        if not path.exists():
            write_atomically(path, _download(name))
    return path


def _download(name: str) -> str:
    import httpx2
    import yaml

    registry = os.environ.get("SEMGREP_URL", "https://semgrep.dev").rstrip("/")
    try:
        text = httpx2.get(f"{registry}/c/{name}", timeout=30, follow_redirects=True).raise_for_status().text
        rules = yaml.safe_load(text)
    except (httpx2.HTTPError, yaml.YAMLError) as error:
        cause = str(error).partition("\n")[0]
        raise BadInput(f"Cannot download the Semgrep rule set {name} ({cause}). {_WAYS_OUT}") from None
    if not (isinstance(rules, dict) and rules.get("rules")):
        raise BadInput(f"The Semgrep registry sent no rules for {name}. {_WAYS_OUT}")
    return text
