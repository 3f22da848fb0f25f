"""The models that a provider offers now, asked with little patience, since a person is waiting."""

import re
from dataclasses import dataclass

from vulnbench_dagster.core.errors import CellFailed
from vulnbench_dagster.core.findings import UnitError
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.providers import providers
from vulnbench_dagster.providers.failures import Transient
from vulnbench_dagster.providers.options import read_options

SECONDS_TO_LIST = 10

_KEY_VARIABLE = re.compile(r"\b[A-Z]+_API_KEY\b")


@dataclass(frozen=True)
class Offer:
    names: tuple[str, ...] = ()
    problem: str | None = None

    @property
    def key_variable(self) -> str | None:
        """When the problem is a key that is missing or refused."""
        return found[0] if (found := _KEY_VARIABLE.search(self.problem or "")) else None


def offer_of(workspace: Workspace, prefix: str) -> Offer:
    options = read_options(workspace, prefix, prefix, known=providers())
    provider = providers()[prefix]("", options.model_copy(update={"timeout": SECONDS_TO_LIST}))
    try:
        return Offer(tuple(provider.models()))
    except (CellFailed, Transient, UnitError) as error:
        return Offer(problem=str(error))
