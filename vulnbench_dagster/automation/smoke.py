"""Tries a release on a small sample, before it gets the whole matrix."""

from contextlib import suppress

from vulnbench_dagster.automation.config import Automation
from vulnbench_dagster.automation.placing import admit
from vulnbench_dagster.automation.releases import read_releases, set_stage
from vulnbench_dagster.core.errors import BadInput, VulnbenchError
from vulnbench_dagster.core.evaluation import Cell, CellState
from vulnbench_dagster.corpora.targets import declared_targets
from vulnbench_dagster.declarations.axes import declared_models
from vulnbench_dagster.engine.context import Context
from vulnbench_dagster.engine.prepare import prepare
from vulnbench_dagster.engine.status import state_of

# The model alone: no scan to wait for, and the full run of B3 reuses its calls.
_CONDITION = "B3"


def smoke_context(context: Context, config: Automation) -> Context:
    knobs = context.settings.knobs | {"sample_files": config.smoke_files}
    return context.with_settings(knobs=knobs)


def smoke_gaps(smoke: Context, config: Automation) -> dict[str, CellState | None]:
    """For each release that waits for its test: what it still lacks, or None when it has passed."""
    gaps = {}
    for spec in read_releases(smoke.workspace).at("smoke"):
        try:
            found = state_of(smoke, _cell(smoke, config, spec))
        except VulnbenchError as error:
            found = CellState(
                target="no target", model=spec, condition=_CONDITION, state="blocked", reason=str(error)
            )
        gaps[spec] = found if found.coverage < config.min_coverage else None
    return gaps


def admit_releases(smoke: Context, config: Automation) -> list[CellState]:
    """A release that has passed joins the declared models, or first races. Returns the gaps of the others."""
    gaps = smoke_gaps(smoke, config)
    for spec, gap in gaps.items():
        if not gap and config.race_target and spec not in declared_models(smoke.workspace):
            set_stage(smoke.workspace, spec, "race")
        elif not gap:
            admit(smoke.workspace, spec)
    return [gap for gap in gaps.values() if gap]


def _cell(smoke: Context, config: Automation, spec: str) -> Cell:
    if config.smoke_target:
        return prepare(smoke, Cell(config.smoke_target, spec, _CONDITION)).cell
    for target in declared_targets(smoke.workspace):
        with suppress(VulnbenchError):
            return prepare(smoke, Cell(target, spec, _CONDITION)).cell
    raise BadInput("No declared target has a source to try it on. Add one with `vulnbench targets`.")
