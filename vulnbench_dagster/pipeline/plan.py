"""Turns a request into cells, and refuses bad input before any work."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import product
from pathlib import Path

from vulnbench_dagster.core.errors import BadInput, CellFailed, NotApplicable, unknown
from vulnbench_dagster.core.evaluation import Cell
from vulnbench_dagster.core.knobs import Knobs, SavedScanKnobs, secret_variable
from vulnbench_dagster.llm.budget import Budget
from vulnbench_dagster.llm.journal import check_checkpoint
from vulnbench_dagster.pipeline.job import Job
from vulnbench_dagster.pipeline.launch import Launch
from vulnbench_dagster.pipeline.saved_scans import report_for
from vulnbench_dagster.pipeline.scan import scan_job
from vulnbench_dagster.pipeline.score import family_of
from vulnbench_dagster.plumbing.files import check_writable
from vulnbench_dagster.scoring import families
from vulnbench_dagster.store.format import check_format


def cells_of(
    launch: Launch, targets: Iterable[str], models: Sequence[str], conditions: Iterable[str]
) -> list[Cell]:
    """A condition with no model runs once a target, however many models there are."""
    cells = (
        Cell(target, model, condition.id)
        for target, condition in product(targets, map(launch.condition, conditions))
        for model in (models if condition.uses_model else [None])
    )
    return list(dict.fromkeys(cells))


def plan(
    launch: Launch, targets: Sequence[str], models: Sequence[str], conditions: Sequence[str]
) -> list[Cell]:
    check_format(launch.workspace)
    chosen = [launch.condition(name) for name in conditions]
    if not models and (needy := [condition.id for condition in chosen if condition.uses_model]):
        raise BadInput(f"{', '.join(needy)} cannot run without a model: give --model, such as --model mock.")
    for spec in filter(None, [*models, launch.judge]):
        launch.model(spec)
    if launch.settings.checkpoint:
        check_writable(launch.settings.checkpoint)
        check_checkpoint(launch.settings.checkpoint)
    scoring = [family_of(launch, target).knobs for target in targets]
    _check_names(launch.settings.knobs, [*(condition.knobs for condition in chosen), *scoring])
    cells = cells_of(launch, targets, models, conditions)
    for cell in cells:
        check_cell(launch, cell)
    scans = {(cell.target, launch.condition(cell.condition).scanner) for cell in cells}
    if sum(scanner is not None for _, scanner in scans) > 1 and {"scan_in", "scan_out"} & set(
        launch.settings.knobs
    ):
        raise BadInput("--scan-in and --scan-out name one file, so they need one target and one scanner.")
    launch.is_planned = True
    return cells


def check_cell(launch: Launch, cell: Cell) -> None:
    """Raises `BadInput`. A cell that does not apply, or is going to fail, passes: it is stored as such."""
    values = launch.knob_values(cell.target)
    every = [
        *(each.knobs for each in launch.conditions.values()),
        *(each.knobs for each in families().values()),
    ]
    _check_names(values, every)
    if secret := sorted(set(values) & {name for knobs in every for name in knobs.secrets()}):
        raise BadInput(
            f"Keep {secret[0]} out of files and run configuration: set {secret_variable(secret[0])}."
        )
    family_of(launch, cell.target).knobs.pick(values)
    with suppress(NotApplicable, CellFailed):
        job = Job.of(launch, cell)
        if job.condition.is_unmetered and _is_limited(launch, cell):
            raise BadInput(
                f"{cell.condition} makes its own calls, so a budget cannot be kept. Run it without one."
            )
        if job.condition.scanner:
            scanner = job.condition.scanner()
            scope, scanning = scan_job(launch, cell.target, scanner)
            saved = SavedScanKnobs.pick(values)
            check_writable(Path(saved.scan_out).expanduser() if saved.scan_out else None)
            if "scan_in" in scope.variant:
                report_for(launch.workspace.locate(saved.scan_in), scope, scanner.needs)
            else:
                scanner.check(scanning)


def _is_limited(launch: Launch, cell: Cell) -> bool:
    return (
        launch.model(cell.model).is_limited
        if cell.model
        else Budget(launch.workspace, launch.settings).is_set
    )


def _check_names(values: Iterable[str], declared: Iterable[type[Knobs]]) -> None:
    known = {name for knobs in declared for name in knobs.model_fields}
    for name in values:
        if name not in known:
            raise unknown("knob for these conditions:", name, known)
