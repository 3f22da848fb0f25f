"""Generates a long log. One evaluation is saved as any other; the rest are copies under other names."""

import random

import polars as pl

from vulnbench_dagster.core.evaluation import Evaluation, new_id
from vulnbench_dagster.core.findings import Finding, Outcome, Unit
from vulnbench_dagster.core.scorecard import Match, Result, Scorecard
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.store.log import entries
from vulnbench_dagster.store.saving import save_evaluation, save_scorecard

MODELS, CONDITIONS = 100, 10


def append_evaluation(workspace: Workspace, size: int) -> None:
    chance = random.Random(0)
    files = [f"src/Case{number:05}.java" for number in range(size)]
    findings = [
        Finding(
            file=file,
            unit=file,
            line=chance.randint(1, 200),
            cwes=(chance.choice([22, 78, 79, 89]),),
            confidence=chance.random(),
            message=f"The parameter p{chance.getrandbits(32)} reaches a query with no check on the way.",
        )
        for file in files
    ]
    matches = [Match(outcome="TP", label_id=file, reason="same file and CWE") for file in files]
    cell = {"target": "first", "model": "local:first", "condition": "B3"}
    evaluation = Evaluation(**cell, variant="default", variant_json={}, status="complete")
    scorecard = Scorecard(
        evaluation_id=evaluation.evaluation_id,
        status="complete",
        family="owasp",
        policy="official",
        label_hash="labels",
        headline="owasp_score",
        metrics={"tp": size, "fp": 0, "owasp_score": 1.0},
        scoring_hash="scoring",
    )
    save_evaluation(workspace, evaluation, Outcome(findings, [Unit(file) for file in files]))
    save_scorecard(workspace, Result(evaluation, scorecard), matches)


def write_history(workspace: Workspace, evaluations: int, size: int) -> None:
    append_evaluation(workspace, size)
    originals = {
        entry: {file.name: pl.read_parquet(file) for file in (entry.log / entry.name).iterdir()}
        for entry in entries(workspace)
    }
    for number in range(1, evaluations):
        names = {
            "evaluation_id": new_id(),
            "scorecard_id": new_id(),
            "model": f"local:m{number % MODELS}",
            "condition": f"T{number // MODELS % CONDITIONS}",
            "target": f"t{number // MODELS // CONDITIONS}",
        }
        for entry, frames in originals.items():
            moment, kind, *_ = entry.name.split(".")
            folder = (
                entry.log / f"{int(moment) + number}.{kind}.{names['evaluation_id']}.{names[f'{kind}_id']}"
            )
            folder.mkdir()
            for file, frame in frames.items():
                renamed = {name: pl.lit(value) for name, value in names.items() if name in frame.columns}
                frame.with_columns(**renamed).write_parquet(folder / file)
