"""What a provider with a batch service adds. Each method asks once, and fails as `complete` does."""

from abc import abstractmethod
from collections.abc import Mapping
from datetime import datetime
from typing import ClassVar

from vulnbench_dagster.core.chat import Completion, Request
from vulnbench_dagster.core.findings import UnitError
from vulnbench_dagster.providers.base import Provider
from vulnbench_dagster.providers.failures import Transient

Result = Completion | UnitError | Transient
"""A `Transient` is an item that is worth submitting again."""


class BatchProvider(Provider):
    batch_discount: ClassVar[float]
    """The share of the usual price that a batched call costs."""
    batch_requests: ClassVar[int]
    batch_bytes: ClassVar[int]

    @abstractmethod
    def submit(self, requests: Mapping[str, Request]) -> str:
        """Create a batch, and return its id. Asking twice creates two."""

    @abstractmethod
    def batches_since(self, moment: datetime, size: int) -> list[str]:
        """The ids of the account's batches of this size, created since then."""

    @abstractmethod
    def results(self, batch_id: str) -> dict[str, Result] | None:
        """None until the batch has ended. Empty when the provider no longer has it."""
