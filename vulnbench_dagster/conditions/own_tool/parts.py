"""The files that make up a declared tool: its program, what its command names, and their helpers."""

import json
import os
import re
import tempfile
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

from vulnbench_dagster.conditions.own_tool.declared import Tool
from vulnbench_dagster.core.errors import BadInput
from vulnbench_dagster.core.fingerprint import file_hash, fingerprint
from vulnbench_dagster.core.source import language_of
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.plumbing.programs import find_program

_LONGEST_SCRIPT = 1_000_000
_WORD = re.compile(r"[\w.-]+")
_BY_PRODUCTS = ("__pycache__", ".git", ".vulnbench")
# What a script writes beside itself is not a part of it.
_OUTPUTS = (".log", ".lock", ".tmp", ".pyc", ".duckdb")


def parts_of(workspace: Workspace, name: str, tool: Tool) -> list[Path]:
    """Files and folders. Raises `BadInput` for one that the declaration names and that is missing."""
    program, *arguments = tool.command
    declared = [workspace.root / Path(each).expanduser() for each in tool.files]
    for each in (each for each in tool.command if each.startswith("resources/")):
        if ".." in Path(each).parts or not (workspace.root / each).exists():
            raise BadInput(f"The command of {name} names {each}, which is not in the workspace.")
        declared.append(workspace.root / each)
    if missing := [path for path in declared if not path.exists()]:
        raise BadInput(f"The files of {name} name {missing[0]}, which does not exist.")
    found = find_program(str(workspace.root / program) if "/" in program else program)
    values = (each if each.startswith("/") else each.partition("=")[2] for each in arguments)
    # Unlike Path.exists, this does not raise on an argument that is too long to be a path.
    named = [Path(each) for each in (found or "", *values) if each.startswith("/") and os.path.exists(each)]  # noqa: PTH110
    named = [each for each in named if each.is_file() or (each.is_dir() and not _is_shared(each, workspace))]
    if tool.image:  # its paths are not this machine's
        named = []
    parts = dict.fromkeys([*named, *declared, *filter(None, map(_package_of, named + declared))])
    waiting = list(parts)
    while waiting:
        new = [each for each in _helpers_of(waiting.pop(), workspace) if each not in parts]
        parts |= dict.fromkeys(new)
        waiting += new
    return list(parts)


def files_in(parts: Iterable[Path]) -> Iterator[tuple[str, Path]]:
    """Each with a name that does not depend on where the workspace is."""
    for part in parts:
        if not part.is_dir():
            yield part.name, part
        for folder, below, names in os.walk(part):
            below[:] = sorted(set(below).difference(_BY_PRODUCTS))
            for path in (Path(folder, name) for name in sorted(names)):
                if path.is_file():
                    yield path.relative_to(part.parent).as_posix(), path


def content_of(parts: Iterable[Path]) -> str:
    return fingerprint(sorted((name, _hash(path)) for name, path in files_in(parts)))


def code_of(parts: Iterable[Path]) -> str:
    return content_of(path for _, path in files_in(parts) if _is_script(path))


def package_version(parts: Iterable[Path]) -> str | None:
    package = next(filter(None, map(_package_of, parts)), None)
    return str(json.loads(package.read_bytes()).get("version")) if package else None


def _package_of(program: Path) -> Path | None:
    """The program of an npm package may be a launcher that is the same in every version."""
    folders = (each for each in program.resolve().parents if "node_modules" in each.parts[:-1])
    return next((each / "package.json" for each in folders if (each / "package.json").is_file()), None)


def _is_shared(folder: Path, workspace: Workspace) -> bool:
    """It holds the user's other work too, such as targets."""
    places = (workspace.root, Path.home(), Path(tempfile.gettempdir()))
    return any(each.resolve().is_relative_to(folder.resolve()) for each in places)


def _is_script(path: Path) -> bool:
    if not path.is_file() or path.stat().st_size > _LONGEST_SCRIPT:
        return False
    return bool(language_of(path.name)) or path.suffix == ".sh" or path.read_bytes().startswith(b"#!")


def _helpers_of(path: Path, workspace: Workspace) -> Iterator[Path]:
    """What lies beside a script and is named in it: a file, a module or a folder."""
    if not _is_script(path):
        return
    text = path.read_text(encoding="utf-8", errors="replace")
    whole = {word.strip(".") for word in _WORD.findall(text)}
    words = whole | {piece for word in whole for piece in word.split(".")}
    folder = path.resolve().parent
    is_shared = _is_shared(folder, workspace)
    for sibling in sorted(folder.iterdir()):
        if sibling.is_dir():
            is_named = sibling.name in words and (not is_shared or (sibling / "__init__.py").exists())
        else:
            is_module = language_of(sibling.name) and sibling.stem in words
            is_named = bool(is_module or (sibling.suffix not in ("", *_OUTPUTS) and sibling.name in whole))
        if is_named and sibling.exists() and sibling != path.resolve():
            yield sibling


def _hash(path: Path) -> str:
    facts = path.stat()
    is_large = facts.st_size > _LONGEST_SCRIPT
    return _hash_once(path, facts.st_size, facts.st_ctime_ns) if is_large else file_hash(path)


@cache
def _hash_once(path: Path, size: int, changed: int) -> str:
    """An agent's program has hundreds of megabytes, and every cell asks several times."""
    return file_hash(path)
