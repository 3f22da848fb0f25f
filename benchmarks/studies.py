"""Generates a study: detectors of many levels of skill, each scored on each of some applications."""

import random
from dataclasses import asdict, replace
from itertools import product
from pathlib import Path

from vulnbench_dagster.core.evaluation import Cell, Evaluation, new_id
from vulnbench_dagster.core.findings import Finding, Outcome, Unit
from vulnbench_dagster.core.scorecard import Match, Result
from vulnbench_dagster.core.targets import Target
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.corpora.targets import remember
from vulnbench_dagster.engine.context import Context
from vulnbench_dagster.engine.records import of_outcome
from vulnbench_dagster.engine.score import score
from vulnbench_dagster.store.loading import load_matches
from vulnbench_dagster.store.publisher import publish
from vulnbench_dagster.store.saving import save_evaluation, save_labels, save_scorecard

FILES = 40
WIRINGS = 21
CWES = (22, 78, 79, 89, 327, 502, 611, 918)

Original = tuple[Result, Outcome, list[Match]]


def write_study(folder: Path, apps: int, models: int) -> Workspace:
    """Each model runs in `WIRINGS` wirings on each app. The first wiring of the first is a scanner.

    One model is scored on one app as any other. The rest are copies under other names, which is quicker.
    """
    workspace = Workspace(folder / "workspace")
    workspace.root.mkdir(parents=True)
    targets = [write_app(folder, f"app{app}") for app in range(apps)]
    for target in targets:
        remember(workspace, target)
        save_labels(workspace, target.name, Context(workspace).corpus(target.name).truth)
    context = Context(workspace)
    runs = [_run(context, "app0", wiring) for wiring in range(WIRINGS)]
    for app, model in list(product(range(apps), range(models)))[1:]:
        for wiring in range(WIRINGS):
            # Neighbours in skill trade places from app to app, so that no two apps are alike.
            like = min(max(wiring + random.Random(f"{app} {model} {wiring}").randint(-2, 2), 1), WIRINGS - 1)
            is_scanner = not (wiring or model)
            cell = Cell(f"app{app}", None if is_scanner else _model(model), f"T{wiring}")
            _copy(workspace, runs[0 if is_scanner else like], cell)
    publish(workspace)
    return workspace


def write_app(folder: Path, name: str) -> Target:
    """Three files in four hold a bug, and the fourth a decoy."""
    (source := folder / name).mkdir()
    rows = ["id,cwe,location,vulnerable"]
    for number in range(FILES):
        (source / f"page{number}.py").write_text("".join(f"step_{line} = {number}\n" for line in range(80)))
        rows.append(f"v{number},{CWES[number % len(CWES)]},page{number}.py:5,{number % 4 > 0}")
    (labels := folder / f"{name}.csv").write_text("\n".join(rows) + "\n")
    return Target(name=name, source=source, ground_truth=labels)


def _run(context: Context, target: str, wiring: int) -> Original:
    skill, dice = 0.2 + 0.7 * wiring / WIRINGS, random.Random(wiring)
    findings = [
        Finding(file=f"page{number}.py", line=line, cwes=(CWES[number % len(CWES)],), message="Unchecked.")
        for number in range(FILES)
        for line, chance in ((5, skill if number % 4 else 0.2), (60, 0.1))
        if dice.random() < chance
    ]
    corpus = context.corpus(target)
    outcome = Outcome(findings, [Unit(file) for file in corpus.files])
    evaluation = Evaluation(
        target=target,
        condition=f"T{wiring}",
        model=_model(0) if wiring else None,
        kind="model" if wiring else "scanner",
        cost_usd=dice.uniform(0.1, 2) if wiring else 0,
        n_calls=FILES if wiring else 0,
        variant="default",
        variant_json={},
        source_hash=corpus.hash_of(corpus.files),
        **of_outcome(outcome),
    )
    save_evaluation(context.workspace, evaluation, outcome)
    result = score(context, evaluation, findings)
    return result, outcome, load_matches(context.workspace, result.scorecard.scorecard_id)


def _model(number: int) -> str:
    return f"local:m{number}b"


def _copy(workspace: Workspace, original: Original, cell: Cell) -> None:
    result, outcome, matches = original
    evaluation = replace(result.evaluation, **asdict(cell), evaluation_id=new_id())
    scorecard = replace(result.scorecard, evaluation_id=evaluation.evaluation_id, scorecard_id=new_id())
    save_evaluation(workspace, evaluation, outcome)
    save_scorecard(workspace, Result(evaluation, scorecard), matches)
