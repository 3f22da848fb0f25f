"""The models that a server has now, asked with little patience, since a person is waiting."""

from collections.abc import Callable
from dataclasses import dataclass

from vulnbench_dagster.core.errors import CellFailed
from vulnbench_dagster.core.findings import UnitError
from vulnbench_dagster.engine.context import Context
from vulnbench_dagster.providers import listed_models, models_beside, providers
from vulnbench_dagster.providers.base import Provider
from vulnbench_dagster.providers.failures import Transient


@dataclass(frozen=True)
class ModelList:
    names: tuple[str, ...] = ()
    problem: str | None = None
    key_variable: str | None = None
    """When the problem is a key that is missing or refused."""


def model_list(context: Context, prefix: str) -> ModelList:
    kind = providers(context.workspace)[prefix]
    if not kind.lists_models:
        return ModelList()
    return _asked(lambda: listed_models(context.workspace, prefix, context.keys), kind.usual_key)


def model_list_beside(provider: Provider) -> ModelList:
    if not provider.lists_models:
        return ModelList()
    return _asked(lambda: models_beside(provider), provider.key_variable)


def _asked(ask: Callable[[], dict[str, str]], key_variable: str) -> ModelList:
    try:
        return ModelList(tuple(ask()))
    except (CellFailed, Transient, UnitError) as error:
        is_about_key = key_variable and key_variable in str(error)
        return ModelList(problem=str(error), key_variable=key_variable if is_about_key else None)
