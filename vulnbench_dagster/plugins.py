"""The one registry: built-in classes, a workspace's `resources/plugins/*.py`, and entry points."""

import importlib
import inspect
import pkgutil
import sys
import threading
import traceback
from abc import ABC
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any

from vulnbench_dagster.core.errors import BadInput
from vulnbench_dagster.core.fingerprint import fingerprint
from vulnbench_dagster.core.workspace import Workspace

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

GROUP = "vulnbench"
_KEYS = {"id", "name", "prefix"}
_LOADING = threading.RLock()


@dataclass(frozen=True)
class Plugins:
    classes: tuple[type, ...] = ()
    problems: tuple[str, ...] = ()
    """One for each plug-in that does not import, with its file and line, or that is unfinished."""


def discover(package: str, base: type, workspace: Workspace | None, key: str = "name") -> dict[str, Any]:
    """The subclasses of `base` that set `key`, by its value: those of `package`, then the plug-ins."""
    found: dict[str, Any] = {}
    for member in (*_built_in(package), *plugins(workspace).classes):
        if base in member.__mro__ and key in vars(member) and not inspect.isabstract(member):
            first = found.setdefault(name := vars(member)[key], member)
            if first is not member:
                raise BadInput(
                    f"Two classes have the {key} {name!r}: {_place(first)} and {_place(member)}. "
                    f"Give one of them another {key}."
                )
    return found


def plugins(workspace: Workspace | None) -> Plugins:
    """A workspace's files are loaded again when one of them changes."""
    own = Plugins()
    if workspace and (stamp := folder_stamp(workspace)):
        with _LOADING:
            own = _from_folder(workspace.plugins, stamp)
    installed = _installed()
    return Plugins(installed.classes + own.classes, installed.problems + own.problems)


def folder_stamp(workspace: Workspace) -> str | None:
    files = {str(path): path.stat() for path in workspace.plugins.rglob("[!.]*") if path.is_file()}
    stamps = {
        name: (each.st_mtime_ns, each.st_size) for name, each in files.items() if not name.endswith(".pyc")
    }
    return fingerprint(stamps) if stamps else None


def package_stamp() -> str:
    """Changes with any edit or upgrade of our own code."""
    return fingerprint({str(path): path.stat().st_mtime_ns for path in Path(__file__).parent.rglob("*.py")})


def entry_points() -> list["EntryPoint"]:
    from importlib import metadata

    return sorted(metadata.entry_points(group=GROUP), key=lambda each: each.name)


def with_problems(error: BadInput, workspace: Workspace | None) -> BadInput:
    """A name may be unknown because the plug-in that defines it is broken."""
    return type(error)(" ".join([str(error), *plugins(workspace).problems]))


def modules(package: str) -> Iterator[ModuleType]:
    """Import each module and sub-package of a package, in name order."""
    for found in pkgutil.iter_modules(importlib.import_module(package).__path__):
        yield importlib.import_module(f"{package}.{found.name}")


@cache
def _built_in(package: str) -> tuple[type, ...]:
    return tuple(member for module in modules(package) for member in _classes(module))


@cache
def _installed() -> Plugins:
    return _load({f"{each.name} ({each.value})": each.load for each in entry_points()})


@cache
def _from_folder(folder: Path, stamp: str) -> Plugins:
    """The folder becomes a package, so that its files can import each other with `from . import`."""
    package = ModuleType(f"vulnbench_plugins_{stamp}")
    package.__path__ = [str(folder)]
    sys.modules[package.__name__] = package
    importlib.invalidate_caches()
    # Python would take a compiled file for current after an edit of the same size within a second.
    before, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    try:
        return _load(
            {
                str(path): partial(importlib.import_module, f"{package.__name__}.{path.stem}")
                for path in sorted(folder.glob("[!._]*.py"))
            }
        )
    finally:
        sys.dont_write_bytecode = before


def _load(loaders: dict[str, Callable[[], object]]) -> Plugins:
    classes: list[type] = []
    problems = []
    for name, load in loaders.items():
        try:
            loaded = _classes(load())
        except (Exception, SystemExit) as error:
            problems.append(f"The plug-in {name} does not load: {_cause(error)}.")
            continue
        for member in loaded:
            if lacking := ", ".join(_lacking(member)):
                problems.append(f"The plug-in {name} does not load: {member.__name__} lacks {lacking}.")
            else:
                classes.append(member)
    return Plugins(tuple(classes), tuple(problems))


def _lacking(member: type) -> list[str]:
    """What its base class asks for and it does not give. One with no name of its own is only a base."""
    ours = [each for each in member.__mro__ if each.__module__.startswith(f"{__package__}.")]
    bases = [each for each in ours if ABC in each.__bases__]
    if not bases or member in ours or _KEYS.isdisjoint(vars(member)):
        return []
    lacking = set(getattr(member, "__abstractmethods__", ()))
    own = (vars(each) for each in member.__mro__[:-1] if each not in ours)
    if not any("__init__" in each or "instances" in each for each in own):  # these may set attributes
        asked = (name for base in bases for name in inspect.get_annotations(base))
        lacking |= {name for name in asked if not hasattr(member, name)}
    return sorted(lacking)


def _classes(loaded: object) -> list[type]:
    members = vars(loaded).values() if inspect.ismodule(loaded) else [loaded]
    return [member for member in members if inspect.isclass(member)]


def _cause(error: BaseException) -> str:
    if isinstance(error, SyntaxError):
        return f"{error.filename}, line {error.lineno}: {error.msg}"
    frames = traceback.extract_tb(error.__traceback__)
    frame = next((each for each in frames if each.name == "<module>"), None)
    place = f"{frame.filename}, line {frame.lineno}: " if frame else ""
    return f"{place}{type(error).__name__}: {error}"


def _place(kind: type) -> str:
    return f"{kind.__name__} in {inspect.getfile(kind)}"
