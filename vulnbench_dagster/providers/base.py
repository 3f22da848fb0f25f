"""What a provider implements. Retries, limits, the journal and cost are added once, in `llm`."""

import os
from abc import ABC, abstractmethod
from collections.abc import Mapping
from contextlib import suppress
from importlib import import_module
from typing import Any, ClassVar, Self, get_args

from vulnbench_dagster.core.chat import Completion, Request
from vulnbench_dagster.core.errors import BadInput, ModelUnavailable
from vulnbench_dagster.plumbing.secrets import Keys, conceal, redact
from vulnbench_dagster.providers.options import Effort, Options


class Provider(ABC):
    prefix: ClassVar[str]
    """Model specs are `<prefix>:<name>`."""
    settings: ClassVar[tuple[str, ...]] = ()
    """The options that this provider sends, and which so change a reply."""
    efforts: ClassVar[tuple[Effort, ...]] = get_args(Effort)
    concurrency: ClassVar[int] = 8
    price_list: ClassVar[str | None] = None
    """The provider's id in genai-prices."""
    is_free: ClassVar[bool] = False
    is_mock: ClassVar[bool] = False
    usual_key: ClassVar[str] = ""
    """The variable that holds the key of the provider's own server."""
    address_variable: ClassVar[str] = ""
    """The variable that names another server, whose models are then known by its address too."""
    lists_models: ClassVar[bool] = True
    """False for a cloud, so that no survey or menu starts its search for credentials."""
    sdk: ClassVar[str] = ""
    """The module that its calls need."""
    keys: Mapping[str, str] = Keys()

    def __init__(self, name: str, options: Options) -> None:
        self.name = name
        self.options = options

    @classmethod
    def open(cls, name: str, options: Options, keys: Mapping[str, str]) -> Self:
        if options.effort and options.effort not in cls.efforts:
            raise BadInput(f"{cls.prefix} has no effort {options.effort!r}. Use {', '.join(cls.efforts)}.")
        provider = cls(name, options)
        provider.keys = keys
        return provider

    @property
    def key_variable(self) -> str:
        """Empty for a server of the user's choosing, unless they name one: the usual key is not for it."""
        return self.options.api_key_env or ("" if self.options.base_url else self.usual_key)

    @property
    def key_hint(self) -> str:
        """What to check when the key is refused."""
        return self.key_variable or "api_key_env"

    def key(self) -> str | None:
        if key := self.keys.get(self.key_variable):
            conceal(self.key_variable, key)
        elif self.options.api_key_env:
            raise ModelUnavailable(f"No API key: set {self.options.api_key_env}.")
        return key or None

    def load_sdk(self) -> None:
        if self.sdk:
            with suppress(ImportError):  # the call says which extra is missing
                import_module(self.sdk)

    def identity(self) -> str:
        """What answers under this name. When it changes, no earlier reply is reused."""
        # Two servers may give one name to different weights.
        server = redact(self.server()).rstrip("/")
        return f"{self.prefix}:{self.name} at {server}" if server else f"{self.prefix}:{self.name}"

    def server(self) -> str:
        """Its address, when that is not the provider's own."""
        return self.options.base_url or os.environ.get(self.address_variable, "")

    def models(self) -> dict[str, str]:
        """The names that the server offers, each with a digest or date that changes when its weights do."""
        return {}

    def peculiarities(self) -> list[str]:
        """What the calls so far have shown of the server, in sentences for `doctor`."""
        return []

    def generation(self) -> dict[str, Any]:
        return self.options.model_dump(include=set(self.settings), exclude_none=True)

    def chosen_generation(self) -> dict[str, Any]:
        """The settings that differ from the defaults. They set a variant apart."""
        return self.options.model_dump(include=set(self.settings), exclude_defaults=True)

    @abstractmethod
    def complete(self, request: Request, repeat: int) -> Completion:
        """Send one request, once. Raises `Transient`, `UnitError` or `ModelUnavailable`."""
