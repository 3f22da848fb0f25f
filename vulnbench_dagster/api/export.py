"""`export`."""

import io
import json
from dataclasses import dataclass, field
from pathlib import Path

from vulnbench_dagster.api.arguments import checked
from vulnbench_dagster.api.base import Handle, Names, Place, path_of
from vulnbench_dagster.api.sql import look_at_cells
from vulnbench_dagster.core.errors import BadInput, unknown
from vulnbench_dagster.plumbing.files import check_writable, write_atomically
from vulnbench_dagster.reports.exports import Exporter, exporters
from vulnbench_dagster.reports.tabular import write_csv, write_json
from vulnbench_dagster.sharing.packing import pack
from vulnbench_dagster.store.extract import relation_parquet, relation_rows
from vulnbench_dagster.store.loading import load_outcome
from vulnbench_dagster.store.selection import Selection

_TEXT_TABLES = {"csv": write_csv, "json": write_json}


@dataclass(frozen=True)
class Exported:
    text: str = ""
    """What was exported, when no `output` was named."""
    paths: list[Path] = field(default_factory=list)
    succeeded: bool = True
    """False when an evaluation that failed had to be left out."""


@checked
def export(
    self: Handle,
    relation: str = "findings",
    *,
    format: str | None = None,
    targets: Names = (),
    conditions: Names = (),
    models: Names = (),
    evaluations: Names = (),
    with_text: bool = False,
    with_prompts: bool = False,
    output: Place | None = None,
) -> Exported:
    """Write findings as SARIF, any relation as CSV, JSON or Parquet, or results as a bundle."""
    path, selection = path_of(output), Selection(targets, conditions, models, evaluations)
    name = (format or _ending(path)).lower()
    if name == "bundle":
        if not path or relation != "findings":
            raise BadInput(
                "A bundle holds whole results, and is no text: name no relation, and a file with -o."
            )
        check_writable(path)
        write_atomically(path, pack(self.folders, selection, text=with_text, prompts=with_prompts))
        return Exported(paths=[path])
    if with_text or with_prompts:
        raise BadInput("--with-text and --with-prompts are for --format bundle.")
    if name in exporters():
        if relation != "findings":
            raise BadInput(f"The format {name} holds findings. Export {relation} as csv, json or parquet.")
        return _export_findings(self, exporters()[name], selection, path)
    check_writable(path)
    look_at_cells(self, relation)
    if name == "parquet":
        if not path:
            raise BadInput("Parquet is not text: name a file with -o.")
        write_atomically(path, relation_parquet(self.folders, relation, selection))
        return Exported(paths=[path])
    if name not in _TEXT_TABLES:
        raise unknown("format", name, [*_TEXT_TABLES, "parquet", "bundle", *exporters()])
    _TEXT_TABLES[name](relation_rows(self.folders, relation, selection), text := io.StringIO())
    return _delivered({path: text.getvalue()})


def _ending(output: Path | None) -> str:
    if output and not output.suffix:
        raise BadInput(f"The name {output} does not tell the format: give --format.")
    return ("sarif" if output.name.endswith(".sarif.json") else output.suffix[1:]) if output else "csv"


def _export_findings(
    handle: Handle, kind: type[Exporter], selection: Selection, output: Path | None
) -> Exported:
    """An evaluation without a result is left out and named, since it would read as a clean one."""
    workspace = handle.folders
    evaluations = selection.evaluations(workspace)
    exporter = kind(workspace, [each for each in evaluations if not each.has_result])
    for each in exporter.left_out:
        handle.progress.say(f"Left out {each.cell}: {each.status.replace('_', ' ')}. {each.error}")
    runs = [(each, load_outcome(workspace, each.evaluation_id)) for each in evaluations if each.has_result]
    if not runs:
        raise BadInput("None of these evaluations has a result to export.")
    documents = exporter.documents(runs)
    is_folder = len(documents) > 1 or bool(
        output and (output.is_dir() or (kind.is_by_target and not output.suffix))
    )
    if is_folder and not output:
        raise BadInput(f"These findings make {len(documents)} files: name a folder with -o.")
    texts = {
        output / name if output and is_folder else output: document
        if isinstance(document, str)
        else json.dumps(document, indent=2) + "\n"
        for name, document in documents.items()
    }
    return _delivered(texts, all(each.status != "failed" for each in evaluations))


def _delivered(texts: dict[Path | None, str], succeeded: bool = True) -> Exported:
    for path, text in texts.items():
        if path:
            check_writable(path)
            write_atomically(path, text)
    return Exported(texts.get(None, ""), list(filter(None, texts)), succeeded)
