"""Anthropic's Messages API."""

import re
from abc import abstractmethod
from collections.abc import Iterable, Mapping
from contextlib import AbstractContextManager
from datetime import datetime
from functools import cached_property
from itertools import takewhile
from typing import TYPE_CHECKING, Any

from vulnbench_dagster.core.chat import Completion, Request
from vulnbench_dagster.core.errors import ModelUnavailable
from vulnbench_dagster.core.findings import UnitError
from vulnbench_dagster.providers.base import Provider
from vulnbench_dagster.providers.batching import BatchProvider, Result
from vulnbench_dagster.providers.endpoint import Endpoint, sorted_failures, timeout_of
from vulnbench_dagster.providers.failures import Rejected, Transient, event_failure
from vulnbench_dagster.providers.wire import messages

if TYPE_CHECKING:
    import anthropic

KEY = "ANTHROPIC_API_KEY"
_NO_SCHEMAS = re.compile(
    r"(output_config(\.format)?: Extra inputs|not support (output.format|structured output))"
)


class Claude(Provider):
    """Claude, from any seller."""

    sdk = "anthropic"
    settings = ("max_tokens", "effort")
    efforts = ("none", "low", "medium", "high", "xhigh", "max")
    _with_schema = True

    @abstractmethod
    def events(self, body: dict[str, Any]) -> Iterable[Mapping[str, Any]]: ...

    @abstractmethod
    def failures(self) -> AbstractContextManager[None]: ...

    def complete(self, request: Request, repeat: int) -> Completion:
        with_schema = self._with_schema and bool(request.schema)
        try:
            with self.failures():
                body = messages.body(self.name, self.options, request, with_schema=with_schema)
                reply = messages.assembled(self.events(body | {"stream": True}))
                return messages.completion(reply, with_schema=with_schema)
        except Rejected as rejection:
            if not (with_schema and _NO_SCHEMAS.search(rejection.words)):
                raise
        self._with_schema = False  # the clouds offer schemas for fewer models
        return self.complete(request, repeat)


class Anthropic(Claude, BatchProvider):
    prefix = "api:anthropic"
    price_list = "anthropic"
    usual_key = KEY
    batch_discount = 0.5
    batch_requests = 100_000
    batch_bytes = 200_000_000  # of 256 MB; the rest is for what the API's form adds

    @cached_property
    def client(self) -> "anthropic.Anthropic":
        key = self.key()
        token = self.keys.get("ANTHROPIC_AUTH_TOKEN") if self.key_variable == KEY and not key else None
        if not (key or token or self.options.base_url):
            raise ModelUnavailable(f"No API key: set {KEY}.")
        import anthropic

        # Given no key at all, the SDK would look for one in the environment.
        return anthropic.Anthropic(
            api_key=key or (None if token else "none"),
            auth_token=token,
            base_url=self.options.base_url,
            max_retries=0,
            timeout=timeout_of(self.options),
        )

    @cached_property
    def _messages(self) -> Endpoint:
        from anthropic import DefaultHttpxClient

        url = f"{str(self.client.base_url).rstrip('/')}/v1/messages"
        headers = {**self.client.auth_headers, **self.client.default_headers}
        return Endpoint(url, headers, self.options, DefaultHttpxClient)

    def models(self) -> dict[str, str]:
        with self.failures():
            listed = self.client.models.list(limit=1000)
            return {model.id: "" for model in listed if getattr(model, "lifecycle", None) != "retired"}

    def events(self, body: dict[str, Any]) -> Iterable[Mapping[str, Any]]:
        return self._messages.events(body)

    def submit(self, requests: Mapping[str, Request]) -> str:
        with self.failures():
            items: list[Any] = [
                {"custom_id": item, "params": messages.body(self.name, self.options, request)}
                for item, request in requests.items()
            ]
            return self.client.messages.batches.create(requests=items).id

    def batches_since(self, moment: datetime, size: int) -> list[str]:
        with self.failures():
            newest_first = self.client.messages.batches.list(limit=100)
            return [
                batch.id
                for batch in takewhile(lambda batch: batch.created_at >= moment, newest_first)
                if sum(batch.request_counts.model_dump().values()) == size
            ]

    def results(self, batch_id: str) -> dict[str, Result] | None:
        with self.failures():
            from anthropic import NotFoundError

            try:
                batch = self.client.messages.batches.retrieve(batch_id)
            except NotFoundError:
                return {}
            if batch.processing_status != "ended":
                return None
            if batch.archived_at or not batch.results_url:
                return {}
            lines = self.client.messages.batches.results(batch_id)
            return {line.custom_id: self._result(line.result) for line in lines}

    def _result(self, result: "anthropic.types.messages.MessageBatchResult") -> Result:
        if result.type == "succeeded":
            return messages.completion(result.message.to_dict(warnings=False))
        if result.type == "canceled":
            return UnitError("failed", "the batch was cancelled")
        if result.type == "errored":
            failure = event_failure(result.error.to_dict(warnings=False), self.key_hint)
            return (
                failure if isinstance(failure, Transient | UnitError) else UnitError("failed", str(failure))
            )
        return Transient("the batch expired")

    def failures(self) -> AbstractContextManager[None]:
        return sorted_failures(self.client.base_url, self.key_hint)
