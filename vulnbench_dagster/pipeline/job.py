"""A cell made ready to run: its condition, knobs and scope, and what its result will depend on."""

from dataclasses import dataclass, replace
from importlib.metadata import version
from typing import Any

from vulnbench_dagster.conditions.base import Condition
from vulnbench_dagster.conditions.workbench import Workbench
from vulnbench_dagster.core.errors import BadInput
from vulnbench_dagster.core.evaluation import Cell
from vulnbench_dagster.core.fingerprint import code_version, fingerprint
from vulnbench_dagster.core.knobs import Knobs, SampleKnobs
from vulnbench_dagster.pipeline.launch import Launch
from vulnbench_dagster.pipeline.scan import scan_job, scan_key
from vulnbench_dagster.pipeline.scope import Scope, scope_of

VERSION = version("vulnbench-dagster")


@dataclass(frozen=True)
class Job:
    launch: Launch
    cell: Cell
    condition: Condition[Any]
    knobs: Knobs
    scope: Scope

    @classmethod
    def of(cls, launch: Launch, cell: Cell) -> "Job":
        """Raises `NotApplicable` or `BadInput`."""
        condition = launch.condition(cell.condition)
        knobs = condition.knobs.pick(launch.knob_values(cell.target))
        scope = scope_of(launch, cell.target, condition.needs, knobs, for_model=condition.uses_model)
        if launch.settings.until_ci and cell.model and isinstance(knobs, SampleKnobs):
            if not scope.corpus.placed:
                raise BadInput(
                    f"--until-ci cannot score a sample of {cell.target}: its labels name no files."
                )
            growth = {"until_ci": launch.settings.until_ci, "sample_seed": knobs.sample_seed}
            scope = replace(scope, variant=scope.variant | growth)
        job = cls(launch, cell, condition, knobs, scope)
        condition.check(job.bench())
        return job

    @property
    def variant(self) -> str:
        return fingerprint(self.scope.variant)

    def bench(self) -> Workbench[Any]:
        """With no model and no scan yet."""
        return Workbench(self.launch.workspace, self.knobs, self.scope.view, self.scope.corpus.brief)

    def inputs_hash(self) -> str:
        """Asks the provider what the model's name stands for, but makes no call and runs no scan."""
        scanner = self.condition.scanner() if self.condition.scanner else None
        model = self.launch.model(self.cell.model) if self.cell.model else None
        return fingerprint(
            self.scope.variant,
            self.scope.source_hash,
            self.scope.corpus.brief,
            self.condition.version,
            self.condition.inputs(self.bench()),
            code_version("analysis/**/*"),
            scanner and scan_key(scanner, *scan_job(self.launch, self.cell.target, scanner))[0],
            model and (model.identity, model.generation, model.price.rates),
        )


def repeats_of(launch: Launch, cell: Cell) -> range:
    """A cell with no model gives the same result each time."""
    return range(1, (launch.settings.repeats if cell.model else 1) + 1)
