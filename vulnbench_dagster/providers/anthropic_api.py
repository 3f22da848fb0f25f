"""Anthropic's Messages API."""

import json
from collections.abc import Mapping
from contextlib import AbstractContextManager
from datetime import datetime
from functools import cache, cached_property
from itertools import takewhile
from typing import TYPE_CHECKING, Any

from vulnbench_dagster.core.chat import Completion, Request
from vulnbench_dagster.core.errors import ModelUnavailable
from vulnbench_dagster.core.findings import UnitError, UnitStatus
from vulnbench_dagster.providers.batching import BatchProvider, Result
from vulnbench_dagster.providers.endpoint import Endpoint, sorted_failures, timeout_of
from vulnbench_dagster.providers.failures import Transient, http_failure

if TYPE_CHECKING:
    import anthropic

KEY = "ANTHROPIC_API_KEY"
_STATUS: dict[str | None, UnitStatus] = {
    "end_turn": "ok",
    "stop_sequence": "ok",
    "refusal": "refused",
    "max_tokens": "truncated",
    "model_context_window_exceeded": "truncated",
}

# A batch item's error has a type, and no HTTP status.
_ERROR_STATUS = {
    "invalid_request_error": 400,
    "authentication_error": 401,
    "billing_error": 402,
    "permission_error": 403,
    "not_found_error": 404,
}


class Anthropic(BatchProvider):
    prefix = "api:anthropic"
    settings = ("max_tokens", "effort")
    price_list = "anthropic"
    usual_key = KEY
    batch_discount = 0.5
    batch_requests = 100_000
    batch_bytes = 200_000_000  # of 256 MB; the rest is for what `parameters` adds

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

    def complete(self, request: Request, repeat: int) -> Completion:
        with self.failures():
            return self.completion(self._messages.ask(self.parameters(request)))

    def submit(self, requests: Mapping[str, Request]) -> str:
        with self.failures():
            items: list[Any] = [
                {"custom_id": item, "params": self.parameters(request)} for item, request in requests.items()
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
            return self.completion(result.message.to_dict(warnings=False))
        if result.type == "canceled":
            return UnitError("failed", "the batch was cancelled")
        if result.type == "errored":
            error = result.error.error
            failure = http_failure(_ERROR_STATUS.get(error.type, 500), error.message, {}, self.key_hint)
            return (
                failure if isinstance(failure, Transient | UnitError) else UnitError("failed", str(failure))
            )
        return Transient("the batch expired")

    def parameters(self, request: Request) -> dict[str, Any]:
        blocks: list[dict[str, Any]] = [{"type": "text", "text": turn.content} for turn in request.messages]
        if len(blocks) > 1:
            # The last block differs in each request: marking it would write a cache that is never read.
            blocks[-2]["cache_control"] = {"type": "ephemeral"}
        turns = [(message.role, block) for message, block in zip(request.messages, blocks, strict=True)]
        output: dict[str, Any] = {
            "format": {"type": "json_schema", "schema": _accepted(json.dumps(request.schema))}
        }
        if self.options.effort:
            output["effort"] = self.options.effort
        return {
            "model": self.name,
            "max_tokens": self.options.max_tokens,
            "system": [block for role, block in turns if role == "system"],
            "messages": [{"role": role, "content": [block]} for role, block in turns if role != "system"],
            "output_config": output,
        }

    @staticmethod
    def completion(reply: Mapping[str, Any]) -> Completion:
        usage = reply["usage"]
        read, written = (usage.get(f"cache_{use}_input_tokens") or 0 for use in ("read", "creation"))
        return Completion(
            text="".join(block["text"] for block in reply["content"] if block["type"] == "text"),
            status=_STATUS.get(reply["stop_reason"], "malformed"),
            stop_reason=reply["stop_reason"],
            input_tokens=int(usage["input_tokens"] + read + written),
            output_tokens=int(usage["output_tokens"]),
            cache_read_tokens=read,
            cache_write_tokens=written,
        )

    def failures(self) -> AbstractContextManager[None]:
        return sorted_failures(self.client.base_url, self.key_hint)


@cache
def _accepted(schema: str) -> dict[str, Any]:
    """The API refuses some keywords, such as `minimum`."""
    from anthropic import transform_schema

    return transform_schema(json.loads(schema))
