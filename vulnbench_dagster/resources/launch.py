"""The `launch` resource: a run's settings as Dagster configuration, and the state that its steps share."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, get_args, get_origin

import dagster as dg
from pydantic import BaseModel, ValidationError
from pydantic.fields import FieldInfo

from vulnbench_dagster.core.errors import VulnbenchError, explain
from vulnbench_dagster.core.progress import Progress
from vulnbench_dagster.core.settings import Settings
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.pipeline.launch import Launch
from vulnbench_dagster.resources.liveness import attending
from vulnbench_dagster.store.publisher import publish

LOG_LINES_A_TASK = 10


def launch_resource(workspace: Workspace, shared: Launch | None) -> dg.ResourceDefinition:
    """The command line shares one launch between its runs. Any other run makes its own."""

    @dg.resource(
        config_schema=config_schema(Settings),
        description="Knobs, policy, repeats and limits of this run.",
    )
    def launch(context: dg.InitResourceContext) -> Iterator[Launch]:
        current = shared or Launch(workspace, _settings(context), progress=_LogProgress(context.log))
        current.run_id = context.run.run_id if context.run else None
        with attending(workspace, str(current.run_id)):
            try:
                yield current
            finally:
                # The next publisher or `vulnbench sql` picks up whatever this one could not.
                with suppress(VulnbenchError, OSError):
                    if not shared:
                        publish(workspace)

    return launch


def _settings(context: dg.InitResourceContext) -> Settings:
    try:
        return Settings.model_validate(context.resource_config)
    except ValidationError as error:
        raise dg.Failure(f"Bad run configuration: {explain(error)}.") from None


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
