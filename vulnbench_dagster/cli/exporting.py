"""Carries out `vulnbench export`."""

import io
import json
import sys
from pathlib import Path

from vulnbench_dagster.cli.commands.export import ExportOptions
from vulnbench_dagster.cli.terminal import say
from vulnbench_dagster.core.errors import BadInput, unknown
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.plumbing.files import check_writable, write_atomically
from vulnbench_dagster.reports.exports import Exporter, exporters
from vulnbench_dagster.reports.tabular import write_csv, write_json
from vulnbench_dagster.store.extract import relation_parquet, relation_rows
from vulnbench_dagster.store.loading import load_outcome
from vulnbench_dagster.store.selection import Selection

_TEXT_TABLES = {"csv": write_csv, "json": write_json}


def export(relation: str, options: ExportOptions) -> int:
    workspace, output = Workspace.current(), options.output
    selection = Selection(options.target, options.condition, options.model, options.evaluation)
    name = (options.format or _ending(output)).lower()
    if name in exporters():
        if relation != "findings":
            raise BadInput(f"The format {name} holds findings. Export {relation} as csv, json or parquet.")
        return _export_findings(exporters()[name], workspace, selection, output)
    check_writable(output)
    if name == "parquet":
        if not output:
            raise BadInput("Parquet is not text: name a file with -o.")
        write_atomically(output, relation_parquet(workspace, relation, selection))
    elif name in _TEXT_TABLES:
        text = io.StringIO()
        _TEXT_TABLES[name](relation_rows(workspace, relation, selection), text)
        _write(output, text.getvalue())
    else:
        raise unknown("format", name, [*_TEXT_TABLES, "parquet", *exporters()])
    return 0


def _ending(output: Path | None) -> str:
    if output and not output.suffix:
        raise BadInput(f"The name {output} does not tell the format: give --format.")
    return ("sarif" if output.name.endswith(".sarif.json") else output.suffix[1:]) if output else "csv"


def _export_findings(
    kind: type[Exporter], workspace: Workspace, selection: Selection, output: Path | None
) -> int:
    """An evaluation without a result is left out and named, since it would read as a clean one."""
    evaluations = selection.evaluations(workspace)
    exporter = kind(workspace, [each for each in evaluations if not each.has_result])
    for each in exporter.left_out:
        say(f"Left out {each.cell}: {each.status.replace('_', ' ')}. {each.error}")
    runs = [(each, load_outcome(workspace, each.evaluation_id)) for each in evaluations if each.has_result]
    if not runs:
        raise BadInput("None of these evaluations has a result to export.")
    documents = exporter.documents(runs)
    is_folder = len(documents) > 1 or bool(
        output and (output.is_dir() or (kind.is_by_target and not output.suffix))
    )
    if is_folder and not output:
        raise BadInput(f"These findings make {len(documents)} files: name a folder with -o.")
    for name, document in documents.items():
        path = output / name if output and is_folder else output
        check_writable(path)
        _write(path, document if isinstance(document, str) else json.dumps(document, indent=2) + "\n")
    return 1 if any(each.status == "failed" for each in evaluations) else 0


def _write(output: Path | None, text: str) -> None:
    if output:
        write_atomically(output, text)
    else:
        sys.stdout.write(text)
