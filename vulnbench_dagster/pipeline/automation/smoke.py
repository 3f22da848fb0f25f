"""Tries a release on a small sample, before it gets the whole matrix."""

from contextlib import suppress
from dataclasses import replace

from vulnbench_dagster.core.errors import BadInput, VulnbenchError
from vulnbench_dagster.core.evaluation import Cell
from vulnbench_dagster.corpora.targets import declared_targets
from vulnbench_dagster.pipeline.automation.config import Automation
from vulnbench_dagster.pipeline.automation.gaps import Gap, find_gaps
from vulnbench_dagster.pipeline.automation.models import add_model
from vulnbench_dagster.pipeline.automation.releases import read_releases, set_stage
from vulnbench_dagster.pipeline.job import Job
from vulnbench_dagster.pipeline.launch import Launch

# The model alone: no scan to wait for, and the full run of B3 reuses its calls.
_CONDITION = "B3"


def smoke_launch(launch: Launch, config: Automation) -> Launch:
    knobs = launch.settings.knobs | {"sample_files": config.smoke_files}
    return replace(
        launch, settings=launch.settings.model_copy(update={"knobs": knobs}), evaluations={}, results={}
    )


def smoke_gaps(smoke: Launch, config: Automation) -> dict[str, Gap | None]:
    """For each release that waits for its test: what it still lacks, or None when it has passed."""
    gaps = {}
    for spec in read_releases(smoke.workspace).at("smoke"):
        try:
            found = find_gaps(smoke, [_cell(smoke, config, spec)], thorough=[spec])
        except VulnbenchError as error:
            found = [Gap(Cell("no target", spec, _CONDITION), "blocked", str(error))]
        gaps[spec] = next((gap for gap in found if gap.coverage < config.min_coverage), None)
    return gaps


def admit_releases(smoke: Launch, config: Automation) -> list[Gap]:
    """A release that has passed joins the declared models. Returns the gaps of the others."""
    gaps = smoke_gaps(smoke, config)
    for spec, gap in gaps.items():
        if not gap:
            add_model(smoke.workspace, spec)
            set_stage(smoke.workspace, spec, "matrix")
    return [gap for gap in gaps.values() if gap]


def _cell(smoke: Launch, config: Automation, spec: str) -> Cell:
    if config.smoke_target:
        return Job.of(smoke, Cell(config.smoke_target, spec, _CONDITION)).cell
    for target in declared_targets(smoke.workspace):
        with suppress(VulnbenchError):
            return Job.of(smoke, Cell(target, spec, _CONDITION)).cell
    raise BadInput("No declared target has a source to try it on. Add one with `vulnbench targets`.")
