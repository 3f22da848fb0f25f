"""`doctor`."""

from vulnbench_dagster.api.arguments import Config, checked, context_of
from vulnbench_dagster.api.base import Handle, Names
from vulnbench_dagster.conditions import is_broken
from vulnbench_dagster.corpora.targets import declared_targets, find_target
from vulnbench_dagster.declarations.axes import declared_models
from vulnbench_dagster.doctor.checks import Check, preflight, survey, trial_call


@checked
def doctor(
    self: Handle,
    *,
    conditions: Names = (),
    models: Names = (),
    targets: Names = (),
    url: str | None = None,
    judge: str | None = None,
    config: Config = None,
    call: bool | None = None,
) -> list[Check]:
    """Check that targets, models and scanners are ready. An axis left empty is the declared one.

    `call` sends each model one small request. By default it does when `models` names them.
    """
    context = context_of(self, config, judge=judge)
    targets = targets or list(declared_targets(self.folders)) or ["demo"]
    if url:
        context = context.with_targets(
            *(find_target(self.folders, name).model_copy(update={"url": url}) for name in targets)
        )
    enabled = [
        name for name in context.declared.enabled if not is_broken(self.folders, context.conditions, name)
    ]
    chosen = [context.condition(name) for name in conditions or enabled]
    call = bool(models) if call is None else call
    uses_model = any(condition.uses_model for condition in chosen)
    models = models or list(declared_models(self.folders) if uses_model else ())
    checks = preflight(context, targets, models, [condition.id for condition in chosen])
    failed = {check.subject for check in checks if check.state == "problem"}
    for name in dict.fromkeys(filter(None, [*models, context.judge])) if call else ():
        if not (failed & {"workspace", f"model {name}"} or context.model(name).provider.is_mock):
            checks.append(trial_call(context, name))
    return checks


def survey_tools(self: Handle) -> list[Check]:
    """Which other programs and providers are at hand."""
    return list(survey(context_of(self)))
