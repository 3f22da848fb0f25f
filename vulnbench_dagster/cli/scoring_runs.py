"""What `score` and `rescore` share: checks before the work, and one Dagster run for each target."""

from collections.abc import Mapping, Sequence
from typing import Any

from vulnbench_dagster.cli.terminal import complain
from vulnbench_dagster.core.errors import unknown
from vulnbench_dagster.core.scorecard import Result
from vulnbench_dagster.core.targets import Target
from vulnbench_dagster.pipeline.launch import Launch
from vulnbench_dagster.pipeline.score import family_of


def without_lost_source(target: Target) -> Target:
    """Scoring needs no source, so a checkout that has been deleted since is no obstacle."""
    is_lost = target.source and not target.source.exists()
    return target.model_copy(update={"source": None}) if is_lost else target


def check_scoring(launch: Launch, targets: Sequence[str]) -> None:
    """Raises `BadInput` for a policy, a judge or a knob that does not suit these targets."""
    families = {target: family_of(launch, target) for target in targets}
    known = {name for family in families.values() for name in family.knobs.model_fields}
    for name in launch.settings.knobs:
        if name not in known:
            raise unknown("knob for scoring these labels:", name, known)
    for target, family in families.items():
        family.knobs.pick(launch.knob_values(target))
        if family.needs_judge and launch.judge:
            launch.model(launch.judge)


def materialize(
    launch: Launch, assets: Sequence[Any], ops: Mapping[str, Mapping[str, object]]
) -> tuple[list[Result], bool]:
    """One run for each target in `ops`. Returns the results, and whether every run succeeded."""
    from vulnbench_dagster.launcher import launching

    is_whole = True
    with launching(launch) as launcher:
        launcher.register(targets=list(ops))
        for target, steps in ops.items():
            failures = launcher.materialize(assets, target, steps)
            is_whole = is_whole and not failures
            told = {result.scorecard.error for results in launch.results.values() for result in results}
            for reason in set(failures.values()) - told:
                complain(f"{target}: {reason}")
    return [result for results in launch.results.values() for result in results], is_whole
