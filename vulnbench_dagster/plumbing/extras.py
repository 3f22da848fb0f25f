"""Libraries that few users need are optional extras of the package."""

from importlib import import_module

from vulnbench_dagster.core.errors import BadInput, VulnbenchError


def need(module: str, extra: str, what: str, error: type[VulnbenchError] = BadInput) -> None:
    try:
        import_module(module)
    except ImportError:
        raise error(
            f"{what} needs the `{extra}` extra. In the checkout, run: pip install '.[{extra}]'"
        ) from None
