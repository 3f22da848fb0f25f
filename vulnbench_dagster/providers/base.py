"""What a provider implements. Retries, limits, the journal and cost are added once, in `llm`."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar

from vulnbench_dagster.core.chat import Completion, Request
from vulnbench_dagster.providers.options import Options


class Provider(ABC):
    prefix: ClassVar[str]
    """Model specs are `<prefix>:<name>`."""
    settings: ClassVar[tuple[str, ...]] = ()
    """The options that this provider sends, and which so change a reply."""
    concurrency: ClassVar[int] = 8
    price_list: ClassVar[str | None] = None
    """The provider's id in genai-prices."""
    is_free: ClassVar[bool] = False
    is_mock: ClassVar[bool] = False

    def __init__(self, name: str, options: Options) -> None:
        self.name = name
        self.options = options

    def identity(self) -> str:
        """What answers under this name. When it changes, no earlier reply is reused."""
        return f"{self.prefix}:{self.name}"

    def models(self) -> dict[str, str]:
        """The names that the server offers, each with a digest or date that changes when its weights do."""
        return {}

    def generation(self) -> dict[str, Any]:
        return self.options.model_dump(include=set(self.settings), exclude_none=True)

    @abstractmethod
    def complete(self, request: Request, repeat: int) -> Completion:
        """Send one request, once. Raises `Transient`, `UnitError` or `ModelUnavailable`."""
