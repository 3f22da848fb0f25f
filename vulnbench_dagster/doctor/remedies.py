"""What can be offered to mend a failed preflight check. Nothing here runs without the user's yes."""

import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.plumbing.programs import find_program

# Each program's installers, the preferred one first.
_INSTALLERS: dict[str, list[tuple[str, ...]]] = {
    "semgrep": [
        ("uv", "pip", "install", "--python", sys.executable, "--reinstall-package", "semgrep", "semgrep"),
        (sys.executable, "-m", "pip", "install", "semgrep"),
    ],
    "slither": [("pipx", "install", "slither-analyzer"), ("uv", "tool", "install", "slither-analyzer")],
    "forge": [("npm", "install", "--global", "@foundry-rs/forge", "solc")],
    "wapiti": [("uv", "tool", "install", "--python", "3.12", "wapiti3"), ("pipx", "install", "wapiti3")],
}


@dataclass(frozen=True)
class Remedy:
    """One of three. Knobs and a key hold only for the run at hand."""

    command: tuple[str, ...] = ()
    knobs: Mapping[str, Any] = field(default_factory=dict)
    key_variable: str | None = None


def running(*choices: tuple[str, ...]) -> Remedy | None:
    """The first of these commands whose program is there."""
    return next((Remedy(command) for command in choices if find_program(command[0])), None)


def installing(program: str) -> Remedy | None:
    return running(*_INSTALLERS.get(program, ()))


def starting_zap(workspace: Workspace) -> Remedy | None:
    compose = workspace.resources / "docker" / "compose.yaml"
    command = ("docker", "compose", "--file", str(compose), "up", "--detach", "--wait", "zap")
    return running(command) if compose.is_file() else None
