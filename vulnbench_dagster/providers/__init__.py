"""Model providers: one file each, found by the prefix of a model spec."""

from vulnbench_dagster.core.errors import BadInput
from vulnbench_dagster.core.registry import discover
from vulnbench_dagster.core.targets import check_key
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.providers.base import Provider
from vulnbench_dagster.providers.options import read_options

# A person is waiting, or a schedule's tick, which may take a minute in all.
_SECONDS_TO_LIST = 10


def providers() -> dict[str, type[Provider]]:
    return discover(__name__, Provider, "prefix")


def parse_spec(spec: str) -> tuple[type[Provider], str]:
    """The provider that a model spec names, and the model's name there."""
    for prefix, provider in providers().items():
        name = spec.removeprefix(f"{prefix}:")
        if (name and name != spec) or (spec == prefix and provider.is_mock):
            check_key("model", spec)
            return provider, name
    forms = ", ".join(prefix if kind.is_mock else f"{prefix}:<name>" for prefix, kind in providers().items())
    raise BadInput(f"{spec!r} is not a model spec. Use one of: {forms}.")


def open_provider(workspace: Workspace, spec: str) -> Provider:
    """Nothing is sent, and no SDK is imported, until the provider is used."""
    provider, name = parse_spec(spec)
    return provider(name, read_options(workspace, provider.prefix, spec, known=providers()))


def listed_models(workspace: Workspace, prefix: str) -> dict[str, str]:
    """What a provider offers now, each name with its digest."""
    options = read_options(workspace, prefix, prefix, known=providers())
    return providers()[prefix]("", options.model_copy(update={"timeout": _SECONDS_TO_LIST})).models()
