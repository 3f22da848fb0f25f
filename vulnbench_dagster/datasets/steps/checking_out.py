"""The third step: from a curated data set to targets."""

from pathlib import Path

from vulnbench_dagster.core.errors import BadInput
from vulnbench_dagster.core.progress import Progress
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.corpora.audit_sets import Project, read_projects, select
from vulnbench_dagster.corpora.declaring import declare
from vulnbench_dagster.datasets.options import DatasetOptions
from vulnbench_dagster.datasets.sources import Fetched, Sources, register, target_name
from vulnbench_dagster.datasets.steps.base import Step, Summary, data_set_file
from vulnbench_dagster.plumbing.files import check_writable


class CheckingOut(Step):
    """Each project's code at the commit that was audited. Each project becomes a target."""

    makes = "sources"
    dataset: Path | None = None
    """By default the newest datasets/curated-*.json."""
    project: tuple[str, ...] = ()
    """Projects to take, each by its id or a part of it; by default all."""
    output: Path = Path("sources")
    """The folder that gets one folder for each project."""
    local: Path | None = None
    """A clone, or a folder of clones, to fetch from in place of the network."""
    update: bool = False
    """Move unpinned code bases to their branch's newest commit."""
    declare: bool | None = None
    """Also add the projects to partitions/targets.toml, so that backfills and automation run them."""
    include: tuple[str, ...] = ()
    """Globs. Detectors examine only the files that match one."""
    exclude: tuple[str, ...] = ()
    """Globs of files that detectors do not examine."""

    def check(self, workspace: Workspace) -> None:
        DatasetOptions.of(workspace)
        sources = self._sources(workspace)
        sources.check(self._projects(workspace)[1])
        check_writable(sources.record)

    def run(self, workspace: Workspace, progress: Progress) -> Summary:
        sources, (data_set, projects) = self._sources(workspace), self._projects(workspace)
        with workspace.lock("sources"):
            fetched = sources.fetch(projects, progress)
        errors = {name: [each.error for each in fetched[name] if each.error] for name in fetched}
        problems = {name: " ".join(reasons) for name, reasons in errors.items() if reasons}
        headline = (
            f"{len(fetched) - len(problems)} of {len(fetched)} projects are checked out in {sources.folder}."
        )
        globs = {name: list(given) for name in ("include", "exclude") if (given := getattr(self, name))}
        declares = DatasetOptions.of(workspace, declare=self.declare).declare
        for project in projects:
            name, settings = target_name(project), sources.settings(project, data_set) | globs
            # Also without its code, since a report on it can still be scored.
            register(workspace, name, settings)
            try:
                if declares and name not in problems:
                    declare(workspace, name, settings)
            except BadInput as error:
                problems[name] = str(error)
        return Summary(
            headline,
            ("Target", "Repository", "Commit", "State"),
            [
                (name, each.repo_url, (each.commit or "")[:12], _state(each))
                for name in fetched
                for each in fetched[name]
            ],
            problems,
        )

    def _sources(self, workspace: Workspace) -> Sources:
        local = self.local and workspace.root / self.local
        return Sources((workspace.root / self.output).resolve(), local, self.update)

    def _projects(self, workspace: Workspace) -> tuple[Path, list[Project]]:
        data_set = data_set_file(workspace, self.dataset, "curated").resolve()
        if not (projects := read_projects(data_set)):
            raise BadInput(f"{data_set} holds no project.")
        return data_set, select(projects, self.project)


def _state(fetched: Fetched) -> str:
    if fetched.error:
        return "failed"
    return "pinned" if fetched.pinned else f"unpinned ({fetched.asked_for or 'no commit given'})"
