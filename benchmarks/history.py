"""Generates a long log."""

import random
from functools import cache

from vulnbench_dagster.core.evaluation import Evaluation
from vulnbench_dagster.core.findings import Finding, Outcome, Unit
from vulnbench_dagster.core.scorecard import Match, Result, Scorecard
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.store.saving import save_evaluation, save_scorecard

MODELS, CONDITIONS = 100, 10


@cache
def _rows(size: int) -> tuple[Outcome, list[Match]]:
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
    return Outcome(findings, [Unit(file) for file in files]), matches


def append_evaluation(workspace: Workspace, size: int, number: int = 0) -> None:
    outcome, matches = _rows(size)
    cell = {
        "model": f"local:m{number % MODELS}",
        "condition": f"T{number // MODELS % CONDITIONS}",
        "target": f"t{number // MODELS // CONDITIONS}",
    }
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
    save_evaluation(workspace, evaluation, outcome)
    save_scorecard(workspace, Result(evaluation, scorecard), matches)


def write_history(workspace: Workspace, evaluations: int, size: int) -> None:
    for number in range(evaluations):
        append_evaluation(workspace, size, number)
