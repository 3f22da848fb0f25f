"""Checks out each project of a data set, and makes it a target."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from vulnbench_dagster.core.errors import BadInput
from vulnbench_dagster.core.progress import Progress
from vulnbench_dagster.core.targets import Target
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.corpora.audit_sets import Codebase, Project, dump
from vulnbench_dagster.corpora.audit_sources import folders_of
from vulnbench_dagster.corpora.checkout import CheckoutFailed, checkout, is_pinned
from vulnbench_dagster.corpora.naming import name_from
from vulnbench_dagster.corpora.targets import remember, remembered_targets
from vulnbench_dagster.plumbing.files import parse_json, read_text, write_atomically
from vulnbench_dagster.plumbing.secrets import redact

_TASK = "checkout"


@dataclass(frozen=True)
class Fetched:
    repo_url: str
    asked_for: str
    pinned: bool
    commit: str | None = None
    error: str | None = None


@dataclass(frozen=True)
class Sources:
    folder: Path
    """It gets one folder for each project."""
    local: Path | None = None
    """A clone, or a folder of clones, to fetch from."""
    update: bool = False

    @property
    def record(self) -> Path:
        """Says which commit each repository was resolved to."""
        return self.folder / "checkouts.json"

    def check(self, projects: Sequence[Project]) -> None:
        name, count = Counter(map(target_name, projects)).most_common(1)[0]
        if count > 1:
            raise BadInput(f"{count} projects would share the target name {name!r}. Change their ids.")
        if self.local and not any(map(_is_repository, [self.local, *self.local.glob("*")])):
            raise BadInput(f"{self.local} is no git repository, and holds none.")
        if self.local and _is_repository(self.local) and sum(len(each.codebases) for each in projects) > 1:
            raise BadInput(
                f"{self.local} is one repository, and the projects have several. "
                "Pick one with --project, or name the folder that holds the clones."
            )

    def fetch(self, projects: Sequence[Project], progress: Progress) -> dict[str, list[Fetched]]:
        """By target. A repository that cannot be had costs only itself."""
        fetched = {}
        progress.start(_TASK, len(projects))
        for project in projects:
            name = target_name(project)
            fetched[name] = [
                self._fetch(project, codebase, folder)
                for codebase, folder in folders_of(project, self.folder / name)
            ] or [Fetched("", "", False, error="the data set lists no repository")]
            self._record(name, fetched[name])
            progress.advance(_TASK)
        progress.finish(_TASK)
        return fetched

    def settings(self, project: Project, data_set: Path) -> dict[str, Any]:
        """Those of the project's target."""
        refs = [codebase.ref.lower() for codebase in project.codebases]
        return {
            "source": self.folder / target_name(project),
            "ground_truth": data_set,
            "only": [project.project_id],
            "commit": refs[0] if len(refs) == 1 and is_pinned(refs[0]) else None,
            "published": project.published,
        }

    def _fetch(self, project: Project, codebase: Codebase, folder: Path) -> Fetched:
        asked = Fetched(redact(codebase.repo_url), codebase.ref, is_pinned(codebase.ref))
        try:
            done = checkout(self._address(project, codebase), codebase.ref, folder, update=self.update)
        except CheckoutFailed as error:
            return replace(asked, error=str(error))
        return replace(asked, commit=done.commit)

    def _address(self, project: Project, codebase: Codebase) -> str:
        if not self.local:
            return codebase.repo_url
        # ScaBench's own checkouts are named for the project, with `_` in place of `-`.
        own = [target_name(project), target_name(project).replace("-", "_")] * (len(project.codebases) == 1)
        clones = [self.local, *(self.local / name for name in (codebase.repository, *own))]
        return next((str(clone) for clone in clones if _is_repository(clone)), codebase.repo_url)

    def _record(self, name: str, fetched: list[Fetched]) -> None:
        earlier = parse_json(read_text(self.record), self.record) if self.record.exists() else {}
        write_atomically(self.record, dump({**earlier, name: [asdict(each) for each in fetched]}))


def register(workspace: Workspace, name: str, settings: Mapping[str, Any]) -> None:
    """Globs that an earlier checkout gave the target stay."""
    known = remembered_targets(workspace).get(name)
    earlier = known.model_dump(include={"include", "exclude"}) if known else {}
    remember(workspace, Target.model_validate({**earlier, **settings, "name": name}))


def target_name(project: Project) -> str:
    return name_from(project.project_id)


def _is_repository(folder: Path) -> bool:
    return (folder / ".git").exists() or ((folder / "HEAD").is_file() and (folder / "objects").is_dir())
