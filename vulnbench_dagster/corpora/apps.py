"""Ground truth that covers several apps: a folder of label files, or a data set of projects."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from vulnbench_dagster.core.errors import unknown
from vulnbench_dagster.core.fingerprint import fingerprint
from vulnbench_dagster.core.targets import Target
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.corpora.base import LabelFormat, LabelSource
from vulnbench_dagster.corpora.labels import label_formats
from vulnbench_dagster.corpora.naming import describe_target, name_from
from vulnbench_dagster.corpora.targets import known_targets


@dataclass(frozen=True)
class App:
    name: str
    ground_truth: Path
    only: tuple[str, ...] = ()
    aliases: tuple[str, ...] = ()
    """Other names that a report may know it by."""

    def target(self, workspace: Workspace, kind: str | None, sources: Path | None) -> Target:
        """`sources` may hold the app's code in a folder of its name."""
        folders = [sources / name for name in (self.name, *self.aliases)] if sources else []
        source = next((folder for folder in folders if folder.is_dir()), None)
        target = describe_target(workspace, self.ground_truth, source=source, kind=kind, only=self.only)
        known = known_targets(workspace)
        if target.name in known:
            return target
        name = name_from(self.name)
        suffix = f"-{fingerprint(target.ground_truth, self.only, length=6)}" if name in known else ""
        return target.model_copy(update={"name": name + suffix})


def apps_in(workspace: Workspace, ground_truth: Path, only: Sequence[str] = ()) -> list[App]:
    """The apps that `only` picks. Empty when the labels are those of one target."""
    whole = LabelSource(ground_truth)
    if label_format := _format_of(workspace, whole):
        return [App(name, ground_truth, (name,)) for name in label_format.projects(whole, only)]
    members = sorted(ground_truth.iterdir()) if ground_truth.is_dir() else []
    apps = [app for path in members if (app := _app_at(workspace, path))]
    names = {name: app for app in apps for name in (*app.aliases, app.name)}
    for name in only if apps else ():
        if name not in names:
            raise unknown("app", name, [app.name for app in apps])
    return list(dict.fromkeys(names[name] for name in only)) if only and apps else apps


def _app_at(workspace: Workspace, path: Path) -> App | None:
    if path.name.startswith(".") or not (path.is_dir() or path.suffix.lower() in (".json", ".csv")):
        return None
    labels = LabelSource(path)
    label_format = _format_of(workspace, labels)
    name = path.name if path.is_dir() else path.stem
    return App(name, path, aliases=tuple(label_format.app_names(labels))) if label_format else None


def _format_of(workspace: Workspace, labels: LabelSource) -> LabelFormat | None:
    formats = (label_format() for label_format in label_formats(workspace).values())
    return next((each for each in formats if each.recognises(labels)), None) if labels.path.exists() else None
