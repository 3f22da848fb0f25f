"""Azure OpenAI, by its v1 API. A model's name is that of its deployment."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from threading import Lock
from typing import TYPE_CHECKING

from vulnbench_dagster.core.errors import ModelUnavailable
from vulnbench_dagster.providers.clouds import credential_failures, may_use_chain, need
from vulnbench_dagster.providers.openai_api import OpenAI

if TYPE_CHECKING:
    import openai

_SCOPE = "https://cognitiveservices.azure.com/.default"


class Azure(OpenAI):
    prefix = "api:azure"
    price_list = "azure"
    usual_key = "AZURE_OPENAI_API_KEY"
    address_variable = "AZURE_OPENAI_ENDPOINT"
    lists_models = False  # its list has the models that could be deployed, not the deployments

    def server(self) -> str:
        """The portal shows the address with and without the API's path."""
        return super().server().partition("/openai/")[0].rstrip("/").removesuffix("/openai")

    @cached_property
    def client(self) -> "openai.OpenAI":
        if not self.server():
            raise ModelUnavailable(f"No address: set {self.address_variable} to that of your Azure resource.")
        return self._client(self.key(), f"{self.server()}/openai/v1/")

    def _token(self) -> Callable[[], str] | None:
        if self.key() or not may_use_chain(self):
            return None
        need("azure.identity", "azure")
        from azure.identity import DefaultAzureCredential, get_bearer_token_provider

        token, lock = get_bearer_token_provider(DefaultAzureCredential(), _SCOPE), Lock()

        def in_turn() -> str:
            with lock:  # or each call in flight would start a login of its own
                return token()

        return in_turn

    def _hosts_openai_models(self) -> bool:
        return True

    @contextmanager
    def failures(self) -> Iterator[None]:
        with (
            super().failures(),
            credential_failures(f"your Azure login (`az login`), and {self.usual_key} is not set"),
        ):
            yield
