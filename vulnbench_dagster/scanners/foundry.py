"""A scratch Foundry project, in which Slither scans and proofs run.

A target's own foundry.toml can name any program as its compiler and can switch FFI on, so forge never
reads it. The scratch project takes only the settings in `_Profile` from it.
"""

import json
import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import tomlkit
from pydantic import AliasChoices, BaseModel, Field

from vulnbench_dagster.core.errors import CellFailed
from vulnbench_dagster.core.source import View
from vulnbench_dagster.core.workspace import BUNDLED
from vulnbench_dagster.plumbing.files import read_toml
from vulnbench_dagster.plumbing.programs import find_program, last_words, run_program

INSTALL_FORGE = "Install Foundry, or `npm install -g @foundry-rs/forge solc`."

_LIBRARIES = ("lib", "node_modules", "dependencies")
_VERSION = re.compile(r"\d+\.\d+\.\d+")
_SOURCE_PATH = re.compile(r"[^\s\"':]+\.sol\b")


class _Profile(BaseModel):
    solc: str | None = Field(None, validation_alias=AliasChoices("solc", "solc_version"))
    evm_version: str | None = None
    optimizer: bool | None = None
    optimizer_runs: int | None = None
    via_ir: bool | None = Field(None, validation_alias=AliasChoices("via_ir", "via-ir"))
    remappings: list[str] | None = None


class _Config(BaseModel):
    profile: dict[str, _Profile] = {}


@dataclass(frozen=True)
class Project:
    folder: Path
    env: Mapping[str, str]
    timeout: float

    def run(self, *arguments: str | Path, **env: str) -> subprocess.CompletedProcess[str]:
        return run_program(arguments, cwd=self.folder, timeout=self.timeout, env={**self.env, **env})

    def build(self, paths: Sequence[str]) -> dict[str, str]:
        """Compile all of `paths` that can be compiled. Returns the others, each with its error."""
        broken = self._broken(paths)
        rest = [path for path in paths if path not in broken]
        if broken and rest and (errors := self._errors(rest)):
            raise CellFailed(f"forge cannot compile these files together: {errors[0][1]}")
        return broken

    def _broken(self, paths: Sequence[str]) -> dict[str, str]:
        errors = self._errors(paths) if paths else []
        if not errors:
            return {}
        if not any(file for file, _ in errors):
            raise CellFailed(f"forge cannot compile: {errors[0][1]}")
        if named := {file: message for file, message in reversed(errors) if file in paths}:
            return named | self._broken([path for path in paths if path not in named])
        # The error is in an imported file, and the compiler does not say who imports it.
        if len(paths) == 1:
            return {paths[0]: errors[0][1]}
        return self._broken(paths[: len(paths) // 2]) | self._broken(paths[len(paths) // 2 :])

    def _errors(self, paths: Sequence[str]) -> list[tuple[str, str]]:
        """Each error's file and message. The exit code is no guide: npm's launcher always gives 0."""
        files = [f"./{path}" for path in paths]
        process = self.run("forge", "build", "--json", "--force", "--build-info", *files)
        if not process.stdout.startswith("{"):
            # forge refused before it started the compiler: a version that it lacks, say.
            lines = process.stderr.splitlines()
            named = [(found[0], line) for line in lines if (found := _SOURCE_PATH.search(line))]
            return named or [("", last_words(process))]
        return [
            (
                error.get("sourceLocation", {}).get("file", ""),
                " ".join(error["formattedMessage"].split())[:300],
            )
            for error in json.loads(process.stdout).get("errors", [])
            if error["severity"] == "error"
        ]


@contextmanager
def scratch_project(root: Path, timeout: float, shown: Sequence[str] = ()) -> Iterator[Project]:
    """A copy of the Solidity under `root`. The caller may write over the files named in `shown`."""
    with tempfile.TemporaryDirectory(prefix="vulnbench-foundry-") as scratch:
        folder = Path(scratch).resolve() / "project"
        folder.mkdir()
        written = {path.partition("/")[0] for path in shown}
        linked = [name for name in _LIBRARIES if (root / name).is_dir() and name not in written]
        for name in linked:
            (folder / name).symlink_to((root / name).resolve())
        View(root, (*solidity_files(root, leave_out=linked), "remappings.txt")).copy_to(folder)
        (folder / "foundry.toml").write_text(_configuration(root), encoding="utf-8")
        yield Project(
            folder, {"FOUNDRY_PROFILE": "default", "FOUNDRY_FFI": "false", **_compiler(folder)}, timeout
        )


def solidity_files(root: Path, leave_out: Sequence[str] = _LIBRARIES) -> list[str]:
    """Paths from `root`, outside hidden folders and the top-level folders in `leave_out`."""
    found = []
    for folder, below, names in os.walk(root):
        here = Path(folder).relative_to(root)
        below[:] = [name for name in below if not name.startswith(".") and str(here / name) not in leave_out]
        found += [(here / name).as_posix() for name in names if name.endswith(".sol")]
    return sorted(found)


def toolchain_versions() -> dict[str, str]:
    """Of forge, and of the compiler unless forge picks one for each file."""
    solc = os.environ.get("FOUNDRY_SOLC") or find_program("solcjs")
    programs = {"forge": find_program("forge"), "solc": solc}
    return {name: version_of(program) for name, program in programs.items() if program}


def version_of(program: str) -> str:
    if _VERSION.fullmatch(program):  # FOUNDRY_SOLC holds a path or a version
        return program
    process = run_program([program, "--version"], timeout=120)
    if found := _VERSION.search(process.stdout):
        return found[0]
    raise CellFailed(f"{Path(program).name} does not start: {last_words(process)}")


def _configuration(root: Path) -> str:
    profile = read_toml(root / "foundry.toml", _Config).profile.get("default", _Profile())
    settings = profile.model_dump(exclude_none=True)
    if not _VERSION.fullmatch(settings.get("solc", "")):
        settings.pop("solc", None)
    # With no source folder, forge compiles only the files that it is given and what they import.
    ours = {"src": ".none", "test": ".none", "script": ".none", "out": ".out", "cache_path": ".cache"}
    return tomlkit.dumps(
        {"profile": {"default": settings | ours | {"libs": _LIBRARIES}}, "lint": {"lint_on_build": False}}
    )


def _compiler(folder: Path) -> dict[str, str]:
    """Make forge use solc-js where that is installed, since it then has nothing to download."""
    solcjs = find_program("solcjs")
    if os.environ.get("FOUNDRY_SOLC") or not solcjs:
        return {}
    # A copy, because installing a wheel may drop a file's permission to run.
    adapter = Path(shutil.copy(BUNDLED / "solc.cjs", folder.parent))
    adapter.chmod(0o700)
    return {
        "FOUNDRY_SOLC": str(adapter),
        "FOUNDRY_OFFLINE": "true",
        "VULNBENCH_SOLC_JS": str(Path(solcjs).resolve().parent),
    }
