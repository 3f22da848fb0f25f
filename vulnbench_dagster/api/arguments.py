"""Checks a caller's arguments, and turns them into the engine's context."""

from collections.abc import Callable, Mapping
from functools import wraps
from typing import Any, ParamSpec, TypeVar

from pydantic import ValidationError, validate_call

from vulnbench_dagster.api.base import Handle
from vulnbench_dagster.core.errors import BadInput, explain
from vulnbench_dagster.core.evaluation import new_id
from vulnbench_dagster.core.knobs import secret_variable
from vulnbench_dagster.core.settings import Settings
from vulnbench_dagster.engine.context import Context

P = ParamSpec("P")
T = TypeVar("T")
Config = Mapping[str, Any] | None


def checked(use_case: Callable[P, T]) -> Callable[P, T]:
    """An argument of the wrong type, such as one name where a list belongs, is `BadInput` like any other."""
    validated = validate_call(config={"arbitrary_types_allowed": True, "defer_build": True})(use_case)

    @wraps(use_case)
    def call(*arguments: P.args, **keywords: P.kwargs) -> T:
        try:
            return validated(*arguments, **keywords)
        except ValidationError as error:
            if error.title != use_case.__name__:
                raise
            raise BadInput(f"Bad argument of {use_case.__name__}: {explain(error)}.") from None

    return call


def context_of(handle: Handle, config: Config = None, **flags: Any) -> Context:
    """A secret knob moves to the keys, so that no run records it."""
    context, knobs = Context(handle.folders), dict(config or {})
    known = context.conditions.values() if knobs else ()
    secret = {name for each in known for name in each.knobs.secrets()} & knobs.keys()
    keys = handle.keys | {secret_variable(name): str(knobs.pop(name)) for name in secret}
    settings = settings_of(knobs=knobs, **flags)
    return Context(handle.folders, settings, keys=keys, progress=handle.progress, opened=context.opened)


def settings_of(**flags: Any) -> Settings:
    if flags.get("budget") is not None:  # a command makes several Dagster runs, and has one budget
        flags = {"budget_id": new_id()} | flags
    try:
        return Settings(**{name: value for name, value in flags.items() if value is not None})
    except ValidationError as error:
        raise BadInput(f"Bad value for --{explain(error).replace('_', '-')}.") from None
