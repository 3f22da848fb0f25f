"""Puts targets on the disk and declares them: apps of the catalog, and the user's own."""

import os
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from vulnbench_dagster.core.errors import BadInput, VulnbenchError
from vulnbench_dagster.core.progress import Progress
from vulnbench_dagster.core.targets import Target, check_key
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.corpora.audit_sets import Project, read_projects, select
from vulnbench_dagster.corpora.catalog import Pin, catalog
from vulnbench_dagster.corpora.checkout import CheckoutFailed, checkout, head, is_modified, nearest_copy
from vulnbench_dagster.corpora.corpus import Corpus
from vulnbench_dagster.corpora.declaring import declare
from vulnbench_dagster.corpora.naming import file_stem, name_from
from vulnbench_dagster.corpora.targets import bundled_targets, declared_targets
from vulnbench_dagster.corpora.verdicts import write_verdicts
from vulnbench_dagster.datasets.sources import Sources, target_name


@dataclass(frozen=True)
class Installer:
    workspace: Workspace
    progress: Progress = field(default_factory=Progress)

    def installed(self) -> dict[str, list[Target]]:
        """The declared targets of each app of the catalog. Only a data set has several."""
        found = defaultdict(list)
        for target in declared_targets(self.workspace).values():
            if app := catalog().app_of(target):
                found[app].append(target)
        return dict(found)

    def folder(self, name: str) -> Path:
        """Where an app is, or else where it would be cloned to."""
        app, targets = catalog().apps.get(name), self.installed().get(name)
        if app and targets and app.is_data_set:
            return targets[0].ground_truth.parents[app.ground_truth.count("/")]
        if targets and targets[0].source:
            return targets[0].source
        clones = Path(os.environ.get("VULNBENCH_TARGETS_DIR") or "targets").expanduser()
        return (self.workspace.root / clones / name_from(name)).resolve()

    def fetch(self, name: str, folder: Path) -> None:
        """Bring an app to its pinned commit. A copy that is no git checkout stays as it is."""
        self._check_name_is_free(name)
        if head(folder) or not folder.is_dir() or not any(folder.iterdir()):
            self._check_out(name, catalog().apps[name], folder)

    def link(self, name: str, folder: Path, settings: Mapping[str, Any]) -> Corpus:
        """Declare an app whose source is in `folder`."""
        app = catalog().apps[name]
        self._check_name_is_free(name)
        if labels := catalog().label_repositories.get(app.labels_from or ""):
            beside = nearest_copy(labels.repository, labels.commit, folder.parent)
            labels = labels.model_copy(update={"repository": beside})
            self._check_out(f"the labels of {name}", labels, app.labels_folder(self.workspace, folder))
        return declare(self.workspace, name, {"source": folder, **settings}, self.progress)

    def projects(self, name: str, folder: Path, only: Sequence[str] = ()) -> list[Project]:
        return select(read_projects(folder / catalog().apps[name].ground_truth), only)

    def link_projects(
        self, name: str, folder: Path, only: Sequence[str], settings: Mapping[str, Any]
    ) -> Iterator[Corpus | VulnbenchError]:
        """Check out and declare projects of the data set in `folder`. One that fails costs only itself."""
        sources = Sources(self.folder(f"{name}-projects"))
        for project in self.projects(name, folder, only):
            target = target_name(project)
            self.progress.say(f"Checking out {target} in {sources.folder}")
            [fetched] = sources.fetch([project], Progress()).values()
            own = sources.settings(project, folder / catalog().apps[name].ground_truth)
            try:
                if errors := [each.error for each in fetched if each.error]:
                    raise VulnbenchError(" ".join(errors))
                yield declare(self.workspace, target, {**own, **settings})
            except VulnbenchError as error:
                yield VulnbenchError(f"{target}: {error}")

    def add_own(self, name: str, settings: Mapping[str, Any], repository: str | None, ref: str) -> Corpus:
        """A clean git checkout is pinned where it is, unless the labels name their own commit."""
        if check_key("target", name) in bundled_targets():
            raise BadInput(f"{name} is a bundled target. Choose another name.")
        settings = dict(settings)
        if repository:
            folder = settings.setdefault("source", self.folder(name))
            settings["commit"] = checkout(repository, ref, folder).commit
        corpus = declare(self.workspace, name, {"commit": ref or None, **settings}, self.progress)
        root, details = corpus.root, corpus.truth.details
        if corpus.target.commit or details.get("commit") or details.get("checksums"):
            return corpus
        if root and (commit := head(root)) and not is_modified(root):
            return declare(self.workspace, name, {"commit": commit})
        return corpus

    def add_unlabelled(
        self, name: str, settings: Mapping[str, Any], repository: str | None, ref: str
    ) -> Corpus:
        """Its labels will be verdicts. They follow their lines, so it is pinned to no commit."""
        labels = self.workspace.root / "labels" / f"{file_stem(check_key('target', name))}.jsonl"
        settings = dict(settings)
        if repository:
            checkout(repository, ref, settings.setdefault("source", self.folder(name)))
        elif ref:
            raise BadInput(
                "--commit is the commit that labels describe, or the one to clone with --repository."
            )
        with ExitStack() as undoing:
            if not labels.exists():
                write_verdicts(labels, [])
                undoing.callback(labels.unlink)
            corpus = declare(self.workspace, name, {**settings, "ground_truth": labels})
            undoing.pop_all()
        return corpus

    def _check_name_is_free(self, name: str) -> None:
        if name in declared_targets(self.workspace) and name not in self.installed():
            raise BadInput(f"A target of your own is declared as {name}. Remove or rename it first.")

    def _check_out(self, what: str, pin: Pin, folder: Path) -> None:
        if head(folder) != pin.commit:
            self.progress.say(f"Checking out {what} at {pin.commit[:12]} in {folder}")
            try:
                checkout(pin.repository, pin.commit, folder)
            except CheckoutFailed as error:
                if "unable to access" not in str(error):
                    raise
                hint = "With no network, set VULNBENCH_CLONES to a folder that holds a clone of it."
                raise CheckoutFailed(f"{error}. {hint}") from None
