"""Finds plug-ins, so that adding one means adding a file and editing no list."""

import importlib
import inspect
import pkgutil
from collections.abc import Iterator
from types import ModuleType
from typing import Any


def modules(package: str) -> Iterator[ModuleType]:
    """Import each module and sub-package of a package, in name order."""
    for found in pkgutil.iter_modules(importlib.import_module(package).__path__):
        yield importlib.import_module(f"{package}.{found.name}")


def discover(package: str, base: type, key: str = "name") -> dict[str, Any]:
    """The concrete subclasses of `base` in a package that set the attribute `key`, by its value."""
    return {
        vars(member)[key]: member
        for module in modules(package)
        for member in vars(module).values()
        if inspect.isclass(member)
        and base in member.__mro__
        and key in vars(member)
        and not inspect.isabstract(member)
    }
