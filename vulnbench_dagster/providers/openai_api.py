"""OpenAI's chat completions, and any server that speaks them."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import TYPE_CHECKING, Any

from vulnbench_dagster.core.chat import Completion, Request
from vulnbench_dagster.core.errors import ModelUnavailable
from vulnbench_dagster.core.findings import UnitStatus
from vulnbench_dagster.core.secrets import redact
from vulnbench_dagster.providers.base import Provider
from vulnbench_dagster.providers.failures import Transient, connection_failure, http_failure

if TYPE_CHECKING:
    import openai

KEY = "OPENAI_API_KEY"
SERVER = "OPENAI_BASE_URL"
_STATUS: dict[str | None, UnitStatus] = {"stop": "ok", "length": "truncated", "content_filter": "refused"}


class OpenAI(Provider):
    prefix = "api:openai"
    settings = ("max_tokens", "temperature", "effort")
    price_list = "openai"

    def identity(self) -> str:
        # Two servers may give one name to different weights.
        server = redact(os.environ.get(SERVER, "")).rstrip("/")
        return f"{super().identity()} at {server}" if server else super().identity()

    @cached_property
    def client(self) -> "openai.OpenAI":
        if not (os.environ.get(KEY) or os.environ.get(SERVER)):
            raise ModelUnavailable(f"No API key: set {KEY}, or {SERVER} for a server that needs none.")
        import openai

        return openai.OpenAI(
            api_key=os.environ.get(KEY) or "none", max_retries=0, timeout=self.options.timeout
        )

    def models(self) -> dict[str, str]:
        # Some servers give the present time as `created`, so it cannot tell a new release.
        with self.failures():
            return {model.id: "" for model in self.client.models.list()}

    def complete(self, request: Request, repeat: int) -> Completion:
        with self.failures():
            reply = self.client.chat.completions.create(**self._parameters(request))
            choice, usage = reply.choices[0], reply.usage
            details = usage.prompt_tokens_details if usage else None
            return Completion(
                text=choice.message.refusal or choice.message.content or "",
                status="refused"
                if choice.message.refusal
                else _STATUS.get(choice.finish_reason, "malformed"),
                stop_reason=choice.finish_reason,
                input_tokens=usage.prompt_tokens if usage else None,
                output_tokens=usage.completion_tokens if usage else None,
                cache_read_tokens=(details.cached_tokens or 0) if details else 0,
            )

    def _parameters(self, request: Request) -> dict[str, Any]:
        # OpenAI's newer models refuse `max_tokens`; some compatible servers know only that name.
        limit = "max_completion_tokens" if self.client.base_url.host.endswith("openai.com") else "max_tokens"
        schema = {"name": "reply", "strict": True, "schema": request.schema}
        parameters = {
            "model": self.name,
            "messages": request.as_dicts(),
            "response_format": {"type": "json_schema", "json_schema": schema},
            limit: self.options.max_tokens,
            "temperature": self.options.temperature,
            "reasoning_effort": self.options.effort,
        }
        return {name: value for name, value in parameters.items() if value is not None}

    @contextmanager
    def failures(self) -> Iterator[None]:
        server = self.client.base_url
        import openai

        try:
            yield
        except openai.APIStatusError as error:
            raise http_failure(error.status_code, error.response.text, error.response.headers, KEY) from None
        except openai.APIConnectionError as error:
            raise connection_failure(error.__cause__ or error, server) from None
        except (AttributeError, LookupError, TypeError, ValueError) as error:  # the SDK validates no reply
            raise Transient(f"{server} sent something other than a completion: {error}") from None
