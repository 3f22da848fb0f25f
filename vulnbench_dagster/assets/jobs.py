"""Jobs that each hold assets of one partitioning, so that the UI offers the right pickers."""

from collections.abc import Iterable, Sequence
from typing import Any

import dagster as dg

from vulnbench_dagster.assets.keys import (
    CORPUS,
    GROUND_TRUTH,
    MODEL_JOB,
    TARGET_JOB,
    findings_key,
    scan_key,
    scorecard_key,
)
from vulnbench_dagster.conditions import conditions, find_condition, is_broken
from vulnbench_dagster.conditions.base import Condition
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.declarations.axes import declared_conditions


def definitions(workspace: Workspace) -> dg.Definitions:
    known = conditions(workspace)
    enabled = [
        find_condition(workspace, known, name)
        for name in declared_conditions(workspace).enabled
        if not is_broken(workspace, known, name)
    ]
    jobs = [
        dg.define_asset_job(
            TARGET_JOB,
            target_assets(enabled),
            description="For one target: its scans, and the enabled conditions that use no model.",
        )
    ]
    if selection := model_assets(enabled):
        description = "For one target and one model: the conditions enabled in partitions/conditions.toml."
        jobs.append(dg.define_asset_job(MODEL_JOB, selection, description=description))
    return dg.Definitions(jobs=jobs)


def target_assets(chosen: Sequence[Condition[Any]]) -> list[dg.AssetKey]:
    """What must run once for a target, before its model cells."""
    scans = dict.fromkeys(scan_key(each.shared_scanner.name) for each in chosen if each.shared_scanner)
    return [CORPUS, GROUND_TRUTH, *scans, *_cell_assets(each for each in chosen if not each.uses_model)]


def model_assets(chosen: Sequence[Condition[Any]]) -> list[dg.AssetKey]:
    return _cell_assets(each for each in chosen if each.uses_model)


def _cell_assets(chosen: Iterable[Condition[Any]]) -> list[dg.AssetKey]:
    return [key(condition.id) for condition in chosen for key in (findings_key, scorecard_key)]
