"""Finds the reports in a file or a folder, and works out the app, tool and repeat of each."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from vulnbench_dagster.core.errors import BadInput
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.corpora.apps import App
from vulnbench_dagster.importers import UnknownShape, read_report
from vulnbench_dagster.importers.base import Report

_SUFFIXES = (".json", ".sarif", ".xml", ".csv", ".tsv")
_REPEAT = re.compile(r"(run|repeat|rep|trial|seed)?[-_ ]?\d+", re.IGNORECASE)


@dataclass(frozen=True)
class Found:
    path: Path
    report: Report
    tool: str
    app: App | None
    """None when it names none of the apps."""
    joined: tuple[Path, ...] = ()
    """All its files, when it was put together from one for each case."""


@dataclass(frozen=True)
class ReportFinder:
    workspace: Workspace
    apps: Sequence[App]
    is_single: bool
    """The labels are those of one app, so a report need not name it."""
    say: Callable[[str], None]
    cases: frozenset[str] = frozenset()
    """Names that a report's file or folder may have when it covers one case."""

    def find(self, place: Path, tool: str | None) -> list[Found]:
        """`tool` picks one tool's reports where there are several, and else names the only tool."""
        paths = self._paths(place) if place.is_dir() else [place]
        if self.is_single:
            paths = [path for path in paths if self._app_named(_folders(path, place))] or paths
        shelves = {path: self._shelf(path, place) for path in paths}
        has_several = len(set(shelves.values())) > 1
        # Such as run-1.metrics.json beside run-1.json.
        companions = {
            kind
            for path in paths
            if (kind := Path(path.stem).suffix) and path.with_stem(Path(path.stem).stem) in shelves
        }
        found = []
        for path in [path for path in paths if shelves[path] == tool] or paths:
            for report in self._read(path, place, companions):
                name = shelves[path] if has_several or report.is_anonymous else ""
                name = name or self._folder_of_repeats(path, report) or report.tool
                found.append(Found(path, report, name, self._app_of(path, place, report)))
        if not found:
            raise BadInput(f"{place} holds no report. Files that end in {', '.join(_SUFFIXES)} are read.")
        if tool is None:
            return found
        tools = sorted({each.tool for each in found})
        if len(tools) > 1 and tool not in tools:
            raise BadInput(f"{place} holds reports of {', '.join(tools)}. --tool must pick one of them.")
        return [replace(each, tool=tool) for each in found if each.tool == tool or len(tools) == 1]

    def _paths(self, folder: Path) -> list[Path]:
        labels = {app.ground_truth.resolve() for app in self.apps}
        paths = [
            path
            for path in folder.rglob("*")
            if path.suffix.lower() in _SUFFIXES
            and path.is_file()
            and not any(part.startswith(".") for part in path.relative_to(folder).parts)
            and path.resolve() not in labels
        ]
        # run-10 comes after run-9.
        return sorted(paths, key=lambda path: re.sub(r"\d+", lambda n: n[0].zfill(20), str(path)))

    def _read(self, path: Path, place: Path, companions: set[str]) -> Iterator[Report]:
        try:
            report = read_report(path, self.workspace)
        except UnknownShape:
            is_companion = Path(path.stem).suffix in companions
            is_summary = not self.is_single and not self._app_of(path, place, None)
            if path == place or not (is_companion or is_summary):
                raise
            if not is_companion:
                self.say(f"Left out {path}: it is no report of a known shape.")
        else:
            yield from report.parts or [report]

    def _shelf(self, path: Path, place: Path) -> str:
        """The folders on the way to a report that name no app, case or repeat. They name its tool."""
        return "/".join(filter(self._may_name_a_tool, _folders(path, place)))

    def _folder_of_repeats(self, path: Path, report: Report) -> str:
        """`sonnet/run-1.json` is Sonnet's, in whoever's format it is written."""
        folder = path.resolve().parent.name
        is_named = report.is_anonymous and _REPEAT.fullmatch(path.stem) and self._may_name_a_tool(folder)
        return folder if is_named else ""

    def _may_name_a_tool(self, folder: str) -> bool:
        return not (self._app_named([folder]) or folder in self.cases or _REPEAT.fullmatch(folder))

    def _app_of(self, path: Path, place: Path, report: Report | None) -> App | None:
        project = [report.project] if report and report.project else []
        if app := self._app_named([*project, *reversed(_folders(path, place))]):
            return app
        if self.is_single:
            return None
        # As in semgrep-pygoat.json. The longest name wins, since one app's name may hold another's.
        words = f"-{_plain(path.stem)}-"
        held = [(len(name), app.name) for app in self.apps for name in _names(app) if f"-{name}-" in words]
        return self._app_named([max(held)[1]] if held else path.absolute().parent.parts[:-3:-1])

    def _app_named(self, names: Sequence[str]) -> App | None:
        return next((app for name in names for app in self.apps if _plain(name) in _names(app)), None)


def by_app_and_tool(found: Sequence[Found]) -> dict[tuple[App | None, str], list[Found]]:
    groups = defaultdict(list)
    for each in found:
        groups[each.app, each.tool].append(each)
    return groups


def _folders(path: Path, place: Path) -> tuple[str, ...]:
    return path.relative_to(place).parts[:-1]


def _names(app: App) -> list[str]:
    return [_plain(name) for name in (app.name, *app.aliases)]


def _plain(name: str) -> str:
    return "-".join(re.findall(r"[^\W_]+", name.lower()))
