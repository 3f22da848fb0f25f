"""The models that a provider offers now, asked with little patience, since a person is waiting."""

import re
from dataclasses import dataclass

from vulnbench_dagster.core.errors import CellFailed
from vulnbench_dagster.core.findings import UnitError
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.providers import listed_models
from vulnbench_dagster.providers.failures import Transient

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
    try:
        return Offer(tuple(listed_models(workspace, prefix)))
    except (CellFailed, Transient, UnitError) as error:
        return Offer(problem=str(error))
