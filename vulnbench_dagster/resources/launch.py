"""The resources `launch`, which holds a run's settings as Dagster configuration, and `keys`."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, get_args, get_origin

import dagster as dg
from pydantic import BaseModel, ValidationError
from pydantic.fields import FieldInfo

from vulnbench_dagster.automation.config import read_automation
from vulnbench_dagster.core.errors import VulnbenchError, explain
from vulnbench_dagster.core.progress import Progress
from vulnbench_dagster.core.settings import Settings
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.engine.context import Context
from vulnbench_dagster.imports.submissions import Submission
from vulnbench_dagster.plumbing.secrets import Keys
from vulnbench_dagster.resources.liveness import attending

LOG_LINES_A_TASK = 10


@dataclass(frozen=True)
class Launch:
    """What an asset is given."""

    context: Context
    submissions: Sequence[Submission] = ()
    """Reports that the caller has read and checked."""
    give_back: Callable[[Iterable[object]], None] = lambda values: None
    """Hands a step's values to a caller in this process, also when the step then fails."""
    is_command: bool = True
    """False for a run of the UI or the daemon."""


def resources(
    workspace: Workspace,
    caller: Launch | None,
    after_run: Callable[[dg.DagsterInstance, dg.DagsterRun], None],
) -> dict[str, dg.ResourceDefinition]:
    """The runs of one command share the caller's launch. Any other makes its own, and ends in `after_run`."""

    @dg.resource(description="API keys, from the caller or the environment. No run configuration holds one.")
    def keys() -> Keys:
        return caller.context.keys if caller else Keys()

    @dg.resource(
        config_schema=config_schema(Settings),
        required_resource_keys={"keys"},
        description="Knobs, policy, repeats and limits of this run.",
    )
    def launch(context: dg.InitResourceContext) -> Iterator[Launch]:
        run_id = context.run.run_id if context.run else None
        given = caller or Launch(
            Context(workspace, _settings(context, workspace), progress=_LogProgress(context.log)),
            is_command=False,
        )
        with attending(workspace, str(run_id)):
            try:
                yield replace(
                    given, context=replace(given.context, run_id=run_id, keys=context.resources.keys)
                )
            finally:
                # The next publisher or `vulnbench sql` picks up whatever this one could not.
                with suppress(VulnbenchError, OSError):
                    if not caller and context.instance and context.run:
                        after_run(context.instance, context.run)

    return {"keys": keys, "launch": launch}


def _settings(context: dg.InitResourceContext, workspace: Workspace) -> Settings:
    """The daily budget binds a run that names no budget of its own."""
    try:
        settings = Settings.model_validate(context.resource_config)
    except ValidationError as error:
        raise dg.Failure(f"Bad run configuration: {explain(error)}.") from None
    if settings.budget is None and settings.daily_budget is None:
        return settings.model_copy(update={"daily_budget": read_automation(workspace).daily_budget})
    return settings


def run_config(settings: Settings) -> dict[str, Any]:
    return {"resources": {"launch": {"config": settings.model_dump(mode="json", exclude_defaults=True)}}}


def config_schema(model: type[BaseModel]) -> dict[str, dg.Field]:
    """Dagster checks only the outline of each value. The model checks the rest, and has the defaults."""
    return {name: _config_field(field) for name, field in model.model_fields.items()}


def _config_field(field: FieldInfo) -> dg.Field:
    kinds = get_args(field.annotation) or (field.annotation,)
    kind = next((each for each in (bool, int, float) if each in kinds), str)
    is_list = tuple in map(get_origin, (field.annotation, *kinds))
    schema = dict if isinstance(field.default, dict) else [kind] if is_list else kind
    return dg.Field(schema, is_required=False, description=field.description)


@dataclass
class _LogProgress(Progress):
    log: Any
    total: int = 0
    done: int = 0

    def start(self, task: str, total: int | None) -> None:
        self.total, self.done = total or 0, 0
        self.say(f"{task}: started")

    def advance(self, task: str) -> None:
        self.done += 1
        if self.done % max(50, self.total // LOG_LINES_A_TASK) == 0:
            self.say(f"{task}: {self.done} of {self.total} units")

    def say(self, message: str) -> None:
        self.log.info(message)
