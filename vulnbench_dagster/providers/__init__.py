"""Model providers: one file each, found by the prefix of a model spec."""

from collections.abc import Mapping
from dataclasses import dataclass

from vulnbench_dagster.core.errors import BadInput, ModelUnavailable
from vulnbench_dagster.core.targets import check_key
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.declarations.axes import declared_models
from vulnbench_dagster.plugins import discover, with_problems
from vulnbench_dagster.plumbing.secrets import Keys
from vulnbench_dagster.providers.base import Provider
from vulnbench_dagster.providers.options import SHAPING, read_options

# A person is waiting, or a schedule's tick, which may take a minute in all.
_SECONDS_TO_LIST = 10


@dataclass(frozen=True)
class ModelEntry:
    """What a model's name stands for."""

    spec: str
    provider: type[Provider]
    served_as: str
    """Its name on the provider's server."""


def providers(workspace: Workspace | None = None) -> dict[str, type[Provider]]:
    return discover(__name__, Provider, workspace, "prefix")


def find_model(workspace: Workspace, name: str) -> ModelEntry:
    """`name` is a spec, or a name in `partitions/models.toml`."""
    declared = declared_models(workspace)
    spec = (name in declared and declared[name].spec) or name
    if spec != name and _parsed(workspace, name):
        raise BadInput(f"partitions/models.toml: {name!r} is itself a spec, so it cannot stand for {spec}.")
    if entry := _parsed(workspace, spec):
        check_key("model", name)
        return entry
    forms = [prefix if kind.is_mock else f"{prefix}:<name>" for prefix, kind in providers(workspace).items()]
    forms += [each for each, model in declared.items() if model.spec and spec == name]
    where = "" if spec == name else f"partitions/models.toml, [{name}]: "
    raise with_problems(
        BadInput(f"{where}{spec!r} is not a model spec. Use one of: {', '.join(forms)}."), workspace
    )


def open_provider(workspace: Workspace, name: str, keys: Mapping[str, str] | None = None) -> Provider:
    """Nothing is sent, and no SDK is imported, until the provider is used."""
    entry = find_model(workspace, name)
    options = read_options(workspace, [entry.provider.prefix, entry.spec, name], known=providers(workspace))
    _check_settings(workspace, name, entry.provider)
    return entry.provider.open(entry.served_as, options, Keys() if keys is None else keys)


def listed_models(workspace: Workspace, prefix: str, keys: Mapping[str, str] | None = None) -> dict[str, str]:
    """What a provider offers now, each name with its digest."""
    known = providers(workspace)
    options = read_options(workspace, [prefix], known=known)
    return models_beside(known[prefix].open("", options, Keys() if keys is None else keys))


def models_beside(provider: Provider) -> dict[str, str]:
    """What the server of this model offers."""
    if not provider.lists_models:
        raise ModelUnavailable(
            f"{provider.prefix} has no list of models. Name each in partitions/models.toml."
        )
    hasty = provider.options.model_copy(update={"timeout": _SECONDS_TO_LIST})
    return provider.open("", hasty, provider.keys).models()


def _check_settings(workspace: Workspace, name: str, provider: type[Provider]) -> None:
    """Two names that differ only in a setting that is never sent would tie, as if it had no effect."""
    model = declared_models(workspace).get(name)
    if not (model and model.spec and provider.settings):
        return
    if unsent := sorted(SHAPING.intersection(model.model_extra or ()).difference(provider.settings)):
        raise BadInput(
            f"partitions/models.toml, [{name}]: {provider.prefix} has no setting {unsent[0]}. "
            f"It has {', '.join(provider.settings)}."
        )


def _parsed(workspace: Workspace, spec: str) -> ModelEntry | None:
    # The longest prefix first, since a plug-in's may begin as another does.
    for prefix, provider in sorted(providers(workspace).items(), key=lambda item: -len(item[0])):
        served_as = spec.removeprefix(f"{prefix}:")
        if (served_as and served_as != spec) or (spec == prefix and provider.is_mock):
            return ModelEntry(spec, provider, served_as)
    return None
