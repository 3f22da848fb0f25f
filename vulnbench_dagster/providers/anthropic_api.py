"""Anthropic's Messages API."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import TYPE_CHECKING, Any

from vulnbench_dagster.core.chat import Completion, Request
from vulnbench_dagster.core.errors import ModelUnavailable
from vulnbench_dagster.core.findings import UnitStatus
from vulnbench_dagster.providers.base import Provider
from vulnbench_dagster.providers.failures import Transient, connection_failure, http_failure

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


class Anthropic(Provider):
    prefix = "api:anthropic"
    settings = ("max_tokens", "effort")
    price_list = "anthropic"

    @cached_property
    def client(self) -> "anthropic.Anthropic":
        if not (os.environ.get(KEY) or os.environ.get("ANTHROPIC_AUTH_TOKEN")):
            raise ModelUnavailable(f"No API key: set {KEY}.")
        import anthropic

        return anthropic.Anthropic(max_retries=0, timeout=self.options.timeout)

    def complete(self, request: Request, repeat: int) -> Completion:
        with self.failures():
            return self.completion(self.client.messages.create(**self.parameters(request)))

    def parameters(self, request: Request) -> dict[str, Any]:
        from anthropic import transform_schema

        blocks: list[dict[str, Any]] = [{"type": "text", "text": turn.content} for turn in request.messages]
        if len(blocks) > 1:
            # The last block differs in each request: marking it would write a cache that is never read.
            blocks[-2]["cache_control"] = {"type": "ephemeral"}
        turns = [(message.role, block) for message, block in zip(request.messages, blocks, strict=True)]
        output: dict[str, Any] = {
            "format": {"type": "json_schema", "schema": transform_schema(request.schema)}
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
    def completion(reply: "anthropic.types.Message") -> Completion:
        usage = reply.usage
        read, written = usage.cache_read_input_tokens or 0, usage.cache_creation_input_tokens or 0
        return Completion(
            text="".join(block.text for block in reply.content if block.type == "text"),
            status=_STATUS.get(reply.stop_reason, "malformed"),
            stop_reason=reply.stop_reason,
            input_tokens=usage.input_tokens + read + written,
            output_tokens=usage.output_tokens,
            cache_read_tokens=read,
            cache_write_tokens=written,
        )

    @contextmanager
    def failures(self) -> Iterator[None]:
        server = self.client.base_url
        import anthropic

        try:
            yield
        except anthropic.APIStatusError as error:
            raise http_failure(error.status_code, error.response.text, error.response.headers, KEY) from None
        except anthropic.APIConnectionError as error:
            raise connection_failure(error.__cause__ or error, server) from None
        except (AttributeError, TypeError, ValueError) as error:  # the SDK does not validate replies
            raise Transient(f"{server} sent something other than a message: {error}") from None
