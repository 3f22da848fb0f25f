"""Hashes what a piece of code does: its definition, those that it uses, and the text files that they name.

Comments, docstrings, layout, the types in signatures and the file that a definition is in do not count.
"""

import importlib.util
import sys
from collections.abc import Iterator
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from vulnbench_dagster.core.fingerprint import fingerprint
from vulnbench_dagster.core.workspace import BUNDLED
from vulnbench_dagster.engine.code_outline import STATEMENTS, kept_outline, outline_of

Name = tuple[str, str]
"""A module, and a name at its top level."""

_OURS = __name__.partition(".")[0]
_NOT_DATA = ("", ".py", ".pyc")


def code_hash(*roots: Any) -> str:
    """Of classes and functions. What they take from other distributions counts by its name alone."""
    return fingerprint(sorted({part for root in roots for part in _reached(root).values()}))


def reaches(root: Any, used: Any) -> bool:
    return _name_of(used) in _reached(root)


def _name_of(thing: Any) -> Name:
    return thing.__module__, thing.__qualname__.partition(".")[0]


@cache
def _reached(root: Any) -> dict[Name, str]:
    packages = {_OURS, root.__module__.partition(".")[0]}
    found: dict[Name, str] = {}
    waiting: list[tuple[str, tuple[str, ...]]] = [(root.__module__, (_name_of(root)[1],))]
    seen: set[tuple[str, tuple[str, ...]]] = set()
    while waiting:
        if (step := waiting.pop()) in seen:
            continue
        seen.add(step)
        place, (name, *rest) = step
        if place.partition(".")[0] not in packages or not (module := _module(place)):
            found[place, name] = f"{place}.{name}" if name else ""
        elif name in module.definitions:
            found[place, name] = module.hash_of(name)
            waiting += [(place, tuple(use)) for use in (*module.definitions[name]["uses"], [STATEMENTS])]
        elif name in module.imports:
            source, *inner = module.imports[name]
            waiting.append((source, (*inner, *rest) or (STATEMENTS,)))
        elif name and module.is_package and _module(f"{place}.{name}"):
            waiting.append((f"{place}.{name}", tuple(rest) or (STATEMENTS,)))
        else:
            waiting += [(source, (name, *rest)) for source in module.star_imports]
    if isinstance(root, type) and (module := _module(root.__module__)):
        found[root.__module__, "*"] = module.namesakes()
    return {name: part for name, part in found.items() if part}


@cache
def _module(name: str) -> "_Module | None":
    try:
        spec = getattr(sys.modules.get(name), "__spec__", None) or importlib.util.find_spec(name)
    except (ImportError, ValueError):
        return None
    is_source = spec and spec.origin and spec.origin.endswith(".py")
    return _Module(name, Path(spec.origin or ""), spec.parent or "") if spec and is_source else None


class _Module:
    def __init__(self, name: str, path: Path, package: str) -> None:
        self.path, self.is_package = path, path.stem == "__init__"
        source, is_ours = path.read_bytes(), name.partition(".")[0] == _OURS
        outline = kept_outline(name, source, package) if is_ours else outline_of(source, package)
        self.definitions, self.imports = outline["definitions"], outline["imports"]
        self.star_imports = outline["star_imports"]
        self.hash_of = cache(self._hash_of)

    def _hash_of(self, name: str) -> str:
        definition = self.definitions[name]
        data = _contents(path for pattern in definition["file_names"] for path in self._files(pattern))
        return fingerprint(definition["hash"], data)

    def namesakes(self) -> str:
        """Of the text files whose names start as the module's does."""
        data = _contents(path for path in self._beside if path.name.startswith(self.path.stem))
        return fingerprint(data) if data else ""

    @cached_property
    def _beside(self) -> list[Path]:
        return [path for path in self.path.parent.iterdir() if path.suffix not in _NOT_DATA]

    def _files(self, pattern: str) -> Iterator[Path]:
        for folder in (self.path.parent, BUNDLED):
            yield from (path for path in folder.glob(pattern) if path.suffix not in _NOT_DATA)


def _contents(paths: Iterator[Path]) -> list[str]:
    return sorted({fingerprint(path.read_text("utf-8", "replace")) for path in paths if path.is_file()})
