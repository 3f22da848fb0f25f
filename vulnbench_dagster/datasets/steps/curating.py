"""The second step: from a scraped data set to a curated one."""

from pathlib import Path

from vulnbench_dagster.core.errors import BadInput, VulnbenchError
from vulnbench_dagster.core.progress import Progress
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.corpora.audit_sets import dump, read_entries
from vulnbench_dagster.datasets.curate import curate, curated
from vulnbench_dagster.datasets.options import DatasetOptions
from vulnbench_dagster.datasets.steps.base import Step, Summary, data_set_file
from vulnbench_dagster.plumbing import markdown
from vulnbench_dagster.plumbing.files import check_writable, write_atomically


class Curating(Step):
    """The scraped projects that have enough findings and a repository that answers."""

    makes = "curated"
    input: Path | None = None
    """By default the newest datasets/scraped-*.json."""
    output: Path | None = None
    """By default datasets/curated-DATE.json. The reasons go into a .md file beside it."""
    min_vulnerabilities: int | None = None
    """Fewest findings that a project may have."""
    min_high_critical: int | None = None
    """Fewest high or critical findings."""

    def check(self, workspace: Workspace) -> None:
        self._options(workspace)
        scraped, output, report = self._files(workspace)
        if not read_entries(scraped):
            raise BadInput(f"{scraped} holds no project.")
        if len({scraped.resolve(), output.resolve(), report.resolve()}) < 3:
            raise BadInput(f"The input, {output} and its report {report.name} must be three files.")
        check_writable(output)
        check_writable(report)

    def run(self, workspace: Workspace, progress: Progress) -> Summary:
        scraped, output, report = self._files(workspace)
        decisions = curate(read_entries(scraped), self._options(workspace), progress)
        kept = curated(decisions)
        columns = ("Project", "Decision", "Reason")
        rows: list[tuple[str, ...]] = [
            (each.project_id, "kept" if each.kept else "dropped", each.reason) for each in decisions
        ]
        title = f"# Curation of {markdown.text(scraped.name)}"
        write_atomically(report, f"{title}\n\n{markdown.table(columns, rows)}\n")
        if not kept:  # as when the network is down; an earlier data set of this name stays
            raise VulnbenchError(
                f"All {len(rows)} projects were dropped, so no data set was written. {report} says why."
            )
        write_atomically(output, dump(kept))
        return Summary(f"Wrote {len(kept)} of {len(rows)} projects to {output}.", columns, rows)

    def _options(self, workspace: Workspace) -> DatasetOptions:
        limits = self.model_dump(include={"min_vulnerabilities", "min_high_critical"})
        return DatasetOptions.of(workspace, **limits)

    def _files(self, workspace: Workspace) -> tuple[Path, Path, Path]:
        scraped = data_set_file(workspace, self.input, "scraped")
        usual = f"datasets/curated-{scraped.stem.removeprefix('scraped-')}.json"
        output = workspace.root / (self.output or usual)
        return scraped, output, output.with_suffix(".md")
