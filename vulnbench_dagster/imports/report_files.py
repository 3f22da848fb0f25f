"""Finds the reports in a file or a folder, and works out the app, tool and repeat of each."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from vulnbench_dagster.core.errors import BadInput
from vulnbench_dagster.core.findings import Unit
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.corpora.apps import App
from vulnbench_dagster.importers import UnknownShape, read_report
from vulnbench_dagster.importers.base import UNNAMED, WHOLE_RUN, Report
from vulnbench_dagster.imports.run_facts import FACTS_SUFFIX, RunFacts, facts_beside, facts_file

_SUFFIXES = (".json", ".jsonv2", ".sarif", ".xml", ".fpr", ".fvdl", ".csv", ".tsv")
_REPEAT = re.compile(r"(run|repeat|rep|trial|seed)?[-_ ]?\d+", re.IGNORECASE)


@dataclass(frozen=True)
class Found:
    path: Path
    report: Report
    tool: str
    app: App | None
    """None when it names none of the apps."""
    facts: RunFacts = field(default_factory=RunFacts)
    fault: BadInput | None = None
    """Why it could not be used. Its report is then that of a run that failed."""
    is_named: bool = False
    """Its file, its folder or its content names the app."""
    joined: tuple[Path, ...] = ()
    """All its files, when it was put together from one for each case."""

    def refused(self, fault: BadInput) -> "Found":
        return replace(self, report=_failed(str(fault)), fault=fault)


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
        found = []
        for path in [path for path in paths if shelves[path] == tool] or paths:
            for each in self._read(path, place):
                by_place = shelves[path] or self._folder_of_repeats(path)
                is_silent = each.tool == UNNAMED and not (has_several and shelves[path])
                name = by_place if each.report.is_anonymous else (shelves[path] if has_several else "")
                found.append((replace(each, tool=name or each.tool), is_silent))
        return self._picked(self._without_strays(found), place, tool)

    def _picked(self, found: list[Found], place: Path, tool: str | None) -> list[Found]:
        if not found:
            raise BadInput(f"{place} holds no report. Files that end in {', '.join(_SUFFIXES)} are read.")
        if tool is None:
            return found
        tools = sorted({each.tool for each in found})
        if len({each.tool for each in found if not each.fault}) > 1 and tool not in tools:
            raise BadInput(f"{place} holds reports of {', '.join(tools)}. --tool must pick one of them.")
        return [replace(each, tool=tool) for each in found if each.tool == tool or tool not in tools]

    def _paths(self, folder: Path) -> list[Path]:
        """A run's facts stand for the run where it left no report."""
        labels = {app.ground_truth.resolve() for app in self.apps}
        paths = [
            path
            for path in folder.rglob("*")
            if path.suffix.lower() in _SUFFIXES
            and path.is_file()
            and not any(part.startswith(".") for part in path.relative_to(folder).parts)
            and path.resolve() not in labels
        ]
        read_beside = {facts_file(path) for path in paths if not path.name.endswith(FACTS_SUFFIX)}
        # run-10 comes after run-9.
        return sorted(
            set(paths) - read_beside, key=lambda path: re.sub(r"\d+", lambda n: n[0].zfill(20), str(path))
        )

    def _read(self, path: Path, place: Path) -> Iterator[Found]:
        """In a folder, a report that cannot be read costs only its own run."""
        draft = Found(path, _failed("the run left no report"), UNNAMED, self._app_of(path, place, None))
        try:
            draft = replace(draft, facts=facts_beside(path))
            failure = draft.facts.failure
            if path.name.endswith(FACTS_SUFFIX):
                if draft.facts.exit_status:
                    yield replace(draft, report=_failed(failure)) if failure else draft
                return
            report = read_report(path, self.workspace)
            draft = replace(draft, facts=RunFacts.checked(report.run, path).with_given(draft.facts))
        except BadInput as fault:
            if path == place:
                raise
            yield draft.refused(fault)
            return
        for part in report.parts or [report]:
            part.problems += [Unit(WHOLE_RUN, "failed", failure)] if failure else []
            app = self._app_of(path, place, part)
            yield replace(draft, report=part, tool=part.tool, app=app, is_named=app is not None)

    def _without_strays(self, found: list[tuple[Found, bool]]) -> list[Found]:
        """A silent file, which does not show its tool, is of the tool whose reports are named like it.

        A file of an unknown shape that is named like no report is no run at all, such as a summary.
        """
        if found and all(each.fault for each, _ in found):
            raise next(each.fault for each, _ in found if each.fault)
        tools_by_series = defaultdict(set)
        for each, is_silent in found:
            if not (each.fault or is_silent):
                tools_by_series[self._series(each.path)].add(each.tool)
        kept = []
        for each, is_silent in found:
            series = self._series(each.path)
            alike = tools_by_series[series]
            if is_silent and len(alike) == 1:
                kept.append(replace(each, tool=min(alike)))
            elif isinstance(each.fault, UnknownShape) and each.tool not in alike:
                self.say(f"Left out, since {str(each.fault).partition(' Known: ')[0]}")
            else:
                kept.append(
                    replace(each, tool=series) if each.fault and each.tool == UNNAMED and series else each
                )
        return kept

    def _series(self, path: Path) -> str:
        """What is left of a file's name without the app, the case and the repeat."""
        if _stem(path) in self.cases:
            return ""
        words = f"-{_plain(_stem(path))}-"
        for name in sorted(self._apps_by_name, key=len, reverse=True):
            words = words.replace(f"-{name}-", "-")
        return "-".join(word for word in words.split("-") if word and not _REPEAT.fullmatch(f"{word}0"))

    def _shelf(self, path: Path, place: Path) -> str:
        """The folders on the way to a report that name no app, case or repeat. They name its tool."""
        return "/".join(filter(self._may_name_a_tool, _folders(path, place)))

    def _folder_of_repeats(self, path: Path) -> str:
        """`sonnet/run-1.json` is Sonnet's, in whoever's format it is written."""
        folder = path.resolve().parent.name
        return folder if _REPEAT.fullmatch(_stem(path)) and self._may_name_a_tool(folder) else ""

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
        held = [name for name in self._apps_by_name if f"-{name}-" in words]
        return self._app_named([max(held, key=len)] if held else path.absolute().parent.parts[:-3:-1])

    def _app_named(self, names: Sequence[str]) -> App | None:
        return next(filter(None, (self._apps_by_name.get(_plain(name)) for name in names)), None)

    @cached_property
    def _apps_by_name(self) -> dict[str, App]:
        return {_plain(name): app for app in reversed(self.apps) for name in (app.name, *app.aliases)}


def by_detector(found: Sequence[Found]) -> dict[tuple[App | None, str, str | None], list[Found]]:
    """By app, tool and model. A run that names no model has its tool's, if that has only one."""
    models: dict[str, set[str]] = defaultdict(set)
    for each in found:
        models[each.tool].update(filter(None, [each.facts.model]))
    groups = defaultdict(list)
    for each in found:
        model = min(models[each.tool]) if len(models[each.tool]) == 1 else each.facts.model
        groups[each.app, each.tool, model].append(
            replace(each, facts=each.facts.with_given(RunFacts(model=model)))
        )
    return groups


def _failed(cause: str) -> Report:
    return Report(tool=UNNAMED, is_anonymous=True, findings=[], problems=[Unit(WHOLE_RUN, "failed", cause)])


def _folders(path: Path, place: Path) -> tuple[str, ...]:
    return path.relative_to(place).parts[:-1]


def _stem(path: Path) -> str:
    return facts_file(path).name.removesuffix(FACTS_SUFFIX)


def _plain(name: str) -> str:
    return "-".join(re.findall(r"[^\W_]+", name.lower()))
