"""Makes a cell ready to run: its condition, its knobs, and the files that it is given."""

from dataclasses import dataclass, replace
from typing import Any

from vulnbench_dagster.conditions.base import Condition
from vulnbench_dagster.conditions.workbench import Workbench
from vulnbench_dagster.core.brief import Brief, task_in
from vulnbench_dagster.core.errors import BadInput
from vulnbench_dagster.core.evaluation import Cell
from vulnbench_dagster.core.fingerprint import fingerprint
from vulnbench_dagster.core.knobs import Knobs, SampleKnobs
from vulnbench_dagster.engine.code_hash import reaches
from vulnbench_dagster.engine.context import Context
from vulnbench_dagster.engine.scope import Scope, scope_of
from vulnbench_dagster.plumbing.files import read_text
from vulnbench_dagster.scanners.base import ScanJob, Scanner


@dataclass(frozen=True)
class PreparedScan:
    scanner: Scanner[Any]
    scope: Scope
    job: ScanJob[Any]

    @property
    def name(self) -> str:
        """The same for all the conditions and models that share the scan."""
        return fingerprint(self.scope.corpus.target, self.scanner.name, self.scope.variant)


@dataclass(frozen=True)
class Prepared:
    cell: Cell
    condition: Condition[Any]
    knobs: Knobs
    scope: Scope
    brief: Brief
    scan: PreparedScan | None

    @property
    def variant(self) -> str:
        return fingerprint(self.scope.variant)

    def bench(self, context: Context) -> Workbench[Any]:
        """With no model and no scan yet."""
        return Workbench(
            context.workspace,
            self.knobs,
            self.scope.view,
            self.brief,
            keys=context.keys,
            fresh_since=context.settings.fresh_since,
            private=tuple(filter(None, [self.scope.corpus.target.ground_truth])),
        )


def prepare(context: Context, cell: Cell) -> Prepared:
    """Raises `NotApplicable` or `BadInput`."""
    condition = context.condition(cell.condition)
    knobs = context.knobs(condition.knobs, cell.target, condition)
    scope = scope_of(context, cell.target, condition.needs, knobs, for_model=condition.uses_model)
    variant = dict(scope.variant)
    if context.settings.until_ci and cell.model and isinstance(knobs, SampleKnobs):
        if not scope.corpus.placed:
            raise BadInput(f"--until-ci cannot score a sample of {cell.target}: its labels name no files.")
        variant |= {"until_ci": context.settings.until_ci, "sample_seed": knobs.sample_seed}
    if cell.model and (condition.model_settings or not condition.is_unmetered):
        chosen = context.model(cell.model).provider.chosen_generation()
        variant |= {name: chosen[name] for name in chosen if name in (condition.model_settings or chosen)}
    scan = prepare_scan(context, cell.target, condition.scanner(), condition) if condition.scanner else None
    brief = replace(scope.corpus.brief, task=own_task(condition))
    prepared = Prepared(cell, condition, knobs, replace(scope, variant=variant), brief, scan)
    condition.check(prepared.bench(context))
    return prepared


def prepare_scan(
    context: Context, target: str, scanner: Scanner[Any], condition: Condition[Any] | None = None
) -> PreparedScan:
    knobs = context.knobs(scanner.knobs, target, condition)
    scope = scope_of(context, target, scanner.needs, knobs)
    corpus = scope.corpus
    job = ScanJob(context.workspace, knobs, scope.view, corpus.target.url, corpus.brief, context.may_download)
    return PreparedScan(scanner, scope, job)


def own_task(condition: Condition[Any]) -> str | None:
    """The text of the prompt file that `partitions/conditions.toml` gives it."""
    if not condition.prompt_file:
        return None
    if not reaches(type(condition), task_in):
        raise BadInput(f"{condition.id} has a prompt, and its base {condition.base} has none to replace.")
    if not (text := read_text(condition.prompt_file).strip()):
        raise BadInput(f"{condition.prompt_file}, the prompt of {condition.id}, is empty.")
    return text


def repeats_of(context: Context, cell: Cell) -> range:
    """A cell with no model gives the same result each time."""
    return range(1, (context.settings.repeats if cell.model else 1) + 1)
