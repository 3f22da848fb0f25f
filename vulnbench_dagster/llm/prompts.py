"""Prompt files, and the quoting that keeps a target's text from passing for instructions."""

from functools import cache
from pathlib import Path
from string import Template

from vulnbench_dagster.core.fingerprint import fingerprint

_PACKAGE = str(Path(__file__).parents[1])


def prompt(beside: str, name: str, **values: object) -> str:
    """The text file `name` in the folder of the module file `beside`, with each `$field` filled."""
    path = _beside(beside, name)
    # A plug-in's prompt may be edited while a notebook runs.
    edited = None if beside.startswith(_PACKAGE) else path.stat().st_mtime_ns
    return _template(path, edited).substitute(values)


def quoted(label: str, text: str) -> str:
    """Fence data between two markers. They hold the text's own hash, so the text cannot hold them."""
    marker = fingerprint(text, length=12)
    return f"<<<{label} {marker}\n{text}\n{label} {marker}>>>"


@cache
def _beside(module: str, name: str) -> Path:
    return Path(module).with_name(name)


@cache
def _template(path: Path, edited: int | None) -> Template:
    return Template(path.read_text(encoding="utf-8").strip())
