"""Takes out of a result what must not travel: keys, this machine's paths and, unless asked, all free text."""

import posixpath
import re
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import Any

from vulnbench_dagster.core.source import language_of
from vulnbench_dagster.places.paths import normalise
from vulnbench_dagster.places.roots import line_up
from vulnbench_dagster.plumbing.secrets import redact
from vulnbench_dagster.scoring.translations import DECIDING_TITLES

Row = dict[str, Any]

_ABSOLUTE = re.compile(r"[/\\~]|file:|[A-Za-z]:[/\\]")
# A route looks like a path. In free text, only a first folder that disks have tells them apart.
_TOPS = {"Users", "Volumes", "builds", "github", "home", "private", "workspace"}
_REST = r"""[^\s"'<>|,;()\[\]]*"""
# Words of a detector, a judge or a label. Any of them may quote the source.
_FREE_TEXT: dict[str, Row] = {
    "findings": {"title": None, "message": "", "evidence": None},
    "labels": {"description": None},
    "tool_calls": {"arguments": ""},
    "units": {"reason": None},
    "votes": {"explanation": ""},
}
# Of a trace, beside its figures. Scoring again needs to know what was not finished.
_TRACED = ("reports", "credit", "unfinished")
_PLACES_OF_LABELS = ("also_at", "non_scoring")


class Paths:
    """Rewrites absolute paths: from the source folder where that is known, else down to the file's name."""

    def __init__(self, folders: Iterable[Path], reported: Iterable[str], known: Iterable[str]) -> None:
        """`reported` are paths in a tool's report, which may come from another machine."""
        absolute = {path for path in reported if _ABSOLUTE.match(path)}
        found = line_up(absolute, (path for path in known if not _ABSOLUTE.match(path)))
        roots = {f"/{normalise(path)}".removesuffix(f"/{normalise(file)}") for path, file in found.items()}
        roots |= {folder.as_posix() for folder in folders}
        if strays := [path for path in absolute if not self._below(roots, path)]:
            roots.add(posixpath.commonpath(posixpath.dirname(f"/{normalise(path)}") for path in strays))
        self._roots = sorted(roots - {"", "/"}, key=len, reverse=True)
        self._files = {path: self._below(self._roots, path) or _name(path) for path in absolute}
        own = "|".join(map(re.escape, self._roots)) or "(?!)"
        self._own = re.compile(rf"(?:file://|(?<![\w.]))(?:{own})(?:(/)|(?![\w.-]))")
        tops = "|".join(map(re.escape, _TOPS | {each.name for each in Path("/").iterdir()}))
        self.in_text = cache(self._in_text)  # most values repeat in every row
        self._other = re.compile(rf"(?:file://|(?<![\w./]))(?:/(?:{tops})/|/?[A-Za-z]:[/\\](?!/)){_REST}")

    @staticmethod
    def _below(roots: Iterable[str], path: str) -> str | None:
        plain = f"/{normalise(path)}"
        return next((plain[len(root) + 1 :] for root in roots if plain.startswith(f"{root}/")), None)

    def in_code(self, text: str) -> str:
        """Source keeps the paths that it names itself."""
        return self._own.sub(lambda found: "" if found[1] else ".", redact(text))

    def _in_text(self, text: str) -> str:
        return self._files.get(text) or self._other.sub(lambda found: _name(found[0]), self.in_code(text))


def paths_in(tables: Mapping[str, list[Row]]) -> set[str]:
    """The files that the rows of an entry name."""
    files = {row.get("file") for rows in tables.values() for row in rows}
    files |= {row["unit"] for row in tables.get("units", ()) if _is_file(row["unit"])}
    files |= {path for row in tables.get("evaluations", ()) for path in row["scope"] or ()}
    return set(filter(None, files))


def cleaned(relation: str, row: Row, paths: Paths) -> Row:
    """Without keys and absolute paths."""
    if relation == "evaluations":
        row = row | {"trace": without_kept_files(row["trace"])}
    verbatim = ("url", "request", "reply", "arguments", "result")
    return {
        name: _each_text(value, paths.in_code if name in verbatim else paths.in_text)
        for name, value in row.items()
    }


def without_kept_files(trace: Row) -> Row:
    """Raw output stays in the workspace that made it."""
    trace = {name: value for name, value in trace.items() if name not in ("scan", "raw_output", "tool_run")}
    return trace | {"reports": list(map(_name, trace["reports"]))} if "reports" in trace else trace


def abridged(relation: str, row: Row, *, is_judged: bool) -> Row:
    kept_title = {"title": row["title"]} if row.get("title") in DECIDING_TITLES else {}
    row = row | _FREE_TEXT.get(relation, {}) | kept_title
    if row.get("error"):  # what follows may quote a tool or a reply
        row["error"] = re.split(r"[:\n]|\. ", row["error"], maxsplit=1)[0]
    if relation == "matches" and is_judged:
        row["reason"] = ""
    if relation == "labels":
        row["details"] = {name: row["details"][name] for name in _PLACES_OF_LABELS if name in row["details"]}
    if relation == "evaluations":
        kept = {name: value for name, value in row["trace"].items() if name in _TRACED or _is_figure(value)}
        row["trace"] = kept | {"abridged": True}
    return row


def _is_file(unit: str) -> bool:
    return bool(language_of(unit)) and "://" not in unit


def _is_figure(value: object) -> bool:
    return all(map(_is_figure, value)) if isinstance(value, list) else isinstance(value, int | float)


def _name(path: str) -> str:
    return posixpath.basename(normalise(path))


def _each_text(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        return {change(name): _each_text(each, change) for name, each in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(_each_text(each, change) for each in value)
    return change(value) if isinstance(value, str) else value
