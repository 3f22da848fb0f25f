"""Reads the evaluations of release 0.1, which hold one hash of their inputs and none of each.

Making most of them again is free, from the journal. A run of a declared tool is not, so it is kept.
"""

import os
from pathlib import Path

from vulnbench_dagster.conditions.own_tool import OwnTool
from vulnbench_dagster.conditions.own_tool.parts import files_in
from vulnbench_dagster.core.evaluation import Evaluation
from vulnbench_dagster.core.fingerprint import file_hash, fingerprint
from vulnbench_dagster.engine.context import Context
from vulnbench_dagster.engine.prepare import Prepared
from vulnbench_dagster.plumbing.programs import find_program
from vulnbench_dagster.store.loading import newest_evaluation

EARLIER_RELEASE = "An earlier release made it. Calls that are in the journal are not paid for again."

_ANALYSIS_VERSION = "8fa6a387b99db1ec"
_TOOL_KEYS = {"command", "exit_codes", "languages", "version_command", "pass_env", "free"}


def is_kept_tool_run(context: Context, prepared: Prepared, evaluation: Evaluation) -> bool:
    """Whether that release would find the same tool, source and model today."""
    tool, brief = prepared.condition, prepared.brief
    if evaluation.inputs or not evaluation.has_result or not isinstance(tool, OwnTool):
        return False
    if _has_newer_helper(context, tool, evaluation) or tool.tool.env or tool.tool.uses("task"):
        return False
    model = context.model(evaluation.model) if evaluation.model else None
    return evaluation.inputs_hash == fingerprint(
        prepared.scope.variant,
        prepared.scope.source_hash,
        f"Brief(answer={brief.answer!r}, classes={brief.classes!r})",
        evaluation.prompt_version,
        (
            tool.tool.model_dump(include=_TOOL_KEYS),
            fingerprint(list(map(file_hash, _named_files(context, tool)))),
            tool.command.version(),
        ),
        _ANALYSIS_VERSION,
        None,
        model and (model.sender.identity(), model.generation, model.price.rates),
    )


def ran_under_earlier_defaults(context: Context, prepared: Prepared) -> bool:
    """That release blinded fewer targets, and kept a model's settings out of the variant.

    Such a cell is stale and not missing, so that the sensor spends nothing on it after an upgrade.
    """
    cell, variant = prepared.cell, prepared.scope.variant
    settings = context.model(cell.model).generation if cell.model else {}
    earlier = {name: value for name, value in variant.items() if name not in settings}
    variants = (earlier, {name: value for name, value in earlier.items() if name != "blind"})
    stored = (newest_evaluation(context.workspace, cell.slot(fingerprint(each), 1)) for each in variants)
    return any(each and each.has_result and not each.inputs for each in stored)


def _has_newer_helper(context: Context, tool: OwnTool, evaluation: Evaluation) -> bool:
    """That release hashed no helper file, so only its time tells of a change."""
    helpers = {path for _, path in files_in(tool.command.parts())}.difference(_named_files(context, tool))
    return any(path.stat().st_mtime > evaluation.evaluated_at.timestamp() for path in helpers)


def _named_files(context: Context, tool: OwnTool) -> list[Path]:
    root, (program, *arguments) = context.workspace.root, tool.tool.command
    named = [find_program(str(root / program) if "/" in program else program) or ""]
    named += [str(root / each) if each.startswith("resources/") else each for each in arguments]
    files = [Path(each) for each in named if each.startswith("/") and os.path.isfile(each)]  # noqa: PTH113
    for each in tool.tool.command:
        if each.startswith("resources/"):
            files += sorted(path for path in (root / each).rglob("*") if path.is_file())
    return files
