"""Turns a request into cells, and refuses bad input before any work."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import product
from pathlib import Path

from vulnbench_dagster.core.errors import BadInput, CellFailed, NotApplicable, unknown
from vulnbench_dagster.core.evaluation import Cell
from vulnbench_dagster.core.knobs import Knobs, SavedScanKnobs, secret_variable
from vulnbench_dagster.engine.context import Context
from vulnbench_dagster.engine.prepare import prepare
from vulnbench_dagster.engine.saved_scans import report_for
from vulnbench_dagster.llm.budget import Budget
from vulnbench_dagster.llm.journal import check_checkpoint
from vulnbench_dagster.plumbing.files import check_writable
from vulnbench_dagster.store.format import check_format


def cells_of(
    context: Context, targets: Iterable[str], models: Sequence[str], conditions: Iterable[str]
) -> list[Cell]:
    """A condition with no model runs once a target, however many models there are."""
    cells = (
        Cell(target, model, condition.id)
        for target, condition in product(targets, map(context.condition, conditions))
        for model in (models if condition.uses_model else [None])
    )
    return list(dict.fromkeys(cells))


def plan(
    context: Context, targets: Sequence[str], models: Sequence[str], conditions: Sequence[str]
) -> list[Cell]:
    check_format(context.workspace)
    chosen = [context.condition(name) for name in conditions]
    if not models and (needy := [condition.id for condition in chosen if condition.uses_model]):
        raise BadInput(f"{', '.join(needy)} cannot run without a model: give --model, such as --model mock.")
    for spec in filter(None, [*models, context.judge]):
        context.model(spec)
    if context.settings.checkpoint:
        check_writable(context.settings.checkpoint)
        check_checkpoint(context.settings.checkpoint)
    scoring = [context.family(target).knobs for target in targets]
    _check_names(context.settings.knobs, [*(condition.knobs for condition in chosen), *scoring])
    cells = cells_of(context, targets, models, conditions)
    for cell in cells:
        check_cell(context, cell)
    scans = {(cell.target, context.condition(cell.condition).scanner) for cell in cells}
    if sum(scanner is not None for _, scanner in scans) > 1 and {"scan_in", "scan_out"} & set(
        context.settings.knobs
    ):
        raise BadInput("--scan-in and --scan-out name one file, so they need one target and one scanner.")
    return cells


def check_cell(context: Context, cell: Cell) -> None:
    """Raises `BadInput`. A cell that does not apply, or is going to fail, passes: it is stored as such."""
    context.opened.once(("checked", cell, context.settings.model_dump_json()), lambda: _check(context, cell))


def check_scoring(context: Context, targets: Sequence[str]) -> None:
    """Raises `BadInput` for a policy, a judge or a knob that does not suit these targets."""
    families = {target: context.family(target) for target in targets}
    _check_names(context.settings.knobs, [each.knobs for each in families.values()], "scoring these labels")
    for target, family in families.items():
        context.knobs(family.knobs, target)
        if family.needs_judge and context.judge:
            context.model(context.judge)


def _check(context: Context, cell: Cell) -> None:
    values = context.knob_values(cell.target, context.condition(cell.condition))
    every = [
        *(each.knobs for each in context.conditions.values()),
        *(each.knobs for each in context.families.values()),
    ]
    _check_names(values, every)
    if secret := sorted(set(values) & {name for knobs in every for name in knobs.secrets()}):
        raise BadInput(
            f"Keep {secret[0]} out of files and run configuration: set {secret_variable(secret[0])}."
        )
    context.family(cell.target).knobs.pick(values)
    with suppress(NotApplicable, CellFailed):
        prepared = prepare(context, cell)
        if prepared.condition.is_unmetered and _is_limited(context, cell):
            raise BadInput(
                f"{cell.condition} makes its own calls, so a budget cannot be kept. Run it without one."
            )
        if scan := prepared.scan:
            saved = SavedScanKnobs.pick(values)
            check_writable(Path(saved.scan_out).expanduser() if saved.scan_out else None)
            if "scan_in" in scan.scope.variant:
                report_for(context.workspace, saved.scan_in, scan.scope, scan.scanner.needs)
            else:
                scan.scanner.check(scan.job)


def _is_limited(context: Context, cell: Cell) -> bool:
    return (
        context.model(cell.model).is_limited
        if cell.model
        else Budget(context.workspace, context.settings).is_set
    )


def _check_names(
    values: Iterable[str], declared: Iterable[type[Knobs]], of: str = "these conditions"
) -> None:
    known = {name for knobs in declared for name in knobs.model_fields}
    for name in values:
        if name not in known:
            raise unknown(f"knob for {of}:", name, known)
