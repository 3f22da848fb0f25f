"""OpenAI's chat completions, and any server that speaks them."""

import os
from functools import cached_property
from typing import TYPE_CHECKING, Any

from vulnbench_dagster.core.chat import Completion, Request
from vulnbench_dagster.core.errors import ModelUnavailable
from vulnbench_dagster.core.findings import UnitStatus
from vulnbench_dagster.providers.base import Provider
from vulnbench_dagster.providers.endpoint import Endpoint, sorted_failures, timeout_of

if TYPE_CHECKING:
    import openai

KEY = "OPENAI_API_KEY"
SERVER = "OPENAI_BASE_URL"
_STATUS: dict[str | None, UnitStatus] = {"stop": "ok", "length": "truncated", "content_filter": "refused"}


class OpenAI(Provider):
    prefix = "api:openai"
    settings = ("max_tokens", "temperature", "effort")
    price_list = "openai"
    usual_key = KEY

    def server(self) -> str:
        return super().server() or os.environ.get(SERVER, "")

    @cached_property
    def client(self) -> "openai.OpenAI":
        key = self.key()
        if not (key or self.server()):
            raise ModelUnavailable(f"No API key: set {KEY}, or {SERVER} for a server that needs none.")
        import openai

        return openai.OpenAI(
            api_key=key or "none",
            base_url=self.server() or None,
            max_retries=0,
            timeout=timeout_of(self.options),
        )

    @cached_property
    def _completions(self) -> Endpoint:
        from openai import DefaultHttpxClient

        url = f"{str(self.client.base_url).rstrip('/')}/chat/completions"
        headers = {**self.client.auth_headers, **self.client.default_headers}
        return Endpoint(url, headers, self.options, DefaultHttpxClient)

    def models(self) -> dict[str, str]:
        # Some servers give the present time as `created`, so it cannot tell a new release.
        with sorted_failures(self.client.base_url, self.key_hint):
            return {model.id: "" for model in self.client.models.list().data}

    def complete(self, request: Request, repeat: int) -> Completion:
        with sorted_failures(self.client.base_url, self.key_hint):
            reply = self._completions.ask(self._parameters(request))
            choice, usage = reply["choices"][0], reply.get("usage") or {}
            refusal, stop_reason = choice["message"].get("refusal"), choice.get("finish_reason")
            details = usage.get("prompt_tokens_details") or {}
            return Completion(
                text=refusal or choice["message"].get("content") or "",
                status="refused" if refusal else _STATUS.get(stop_reason, "malformed"),
                stop_reason=stop_reason,
                input_tokens=usage.get("prompt_tokens"),
                output_tokens=usage.get("completion_tokens"),
                cache_read_tokens=details.get("cached_tokens") or 0,
                cache_write_tokens=details.get("cache_write_tokens") or 0,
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
