"""An Ollama server, at OLLAMA_HOST."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from functools import cached_property
from typing import Any

from vulnbench_dagster.core.chat import Completion, Request
from vulnbench_dagster.core.errors import ModelUnavailable
from vulnbench_dagster.providers.base import Provider
from vulnbench_dagster.providers.endpoint import Endpoint, sorted_failures
from vulnbench_dagster.providers.failures import Transient
from vulnbench_dagster.providers.ollama_calls import OllamaCalls
from vulnbench_dagster.providers.wire import ollama_chat


class Ollama(Provider):
    prefix = "local"
    settings = ("max_tokens", "temperature", "seed", "num_ctx", "think")
    concurrency = 2
    is_free = True
    usual_key = "OLLAMA_API_KEY"

    @cached_property
    def _sdk(self) -> Any:
        """Knows the address and key. The SDK's `chat()` cannot send `truncate`, and drops Retry-After."""
        import ollama

        client = ollama.Client(self.options.base_url)._client
        client.headers.pop("authorization", None)  # the SDK takes it from the environment, for any server
        if key := self.key():
            client.headers["authorization"] = f"Bearer {key}"
        return client

    @cached_property
    def _api(self) -> dict[str, Endpoint]:
        import httpx2

        root = str(self._sdk.base_url).rstrip("/")
        return {
            name: Endpoint(f"{root}/api/{name}", self._sdk.headers, self.options, httpx2.Client)
            for name in ("tags", "show", "chat", "generate", "embed")
        }

    @cached_property
    def _calls(self) -> OllamaCalls:
        return OllamaCalls(self._api.__getitem__, self.options.num_ctx)

    def models(self) -> dict[str, str]:
        import ollama

        with self.failures():
            listing = ollama.ListResponse(**self._api["tags"].ask())
        return {model.model: model.digest or "" for model in listing.models if model.model}

    def identity(self) -> str:
        digests = self.models()
        for name, digest in digests.items():
            if name.lower() in (self.name.lower(), f"{self.name.lower()}:latest"):
                return f"{self.prefix}:{name}@{digest}"
        raise ModelUnavailable(
            f"Unknown model: Ollama has no {self.name!r}. Run `ollama pull {self.name}`. "
            f"Installed: {', '.join(digests) or 'none'}."
        )

    def complete(self, request: Request, repeat: int) -> Completion:
        options = self.options
        body = ollama_chat.body(
            self.name,
            request,
            options.think,
            num_ctx=options.num_ctx,
            num_predict=options.max_tokens,
            seed=options.seed + repeat - 1,
            temperature=options.temperature,
        )
        with self.failures():
            return self._calls.complete(request, body)

    def peculiarities(self) -> list[str]:
        ignores = self._calls.chat_ignores_schemas
        return ["Its chat API ignores schemas, so calls go to /api/generate."] * ignores

    def embed(self, texts: Sequence[str]) -> Sequence[Sequence[float]]:
        import ollama

        with self.failures():
            reply = self._api["embed"].ask({"model": self.name, "input": list(texts)})
            rows = ollama.EmbedResponse(**reply).embeddings
        if len(rows) != len(texts) or not all(rows):
            raise Transient(f"Ollama sent {sum(map(bool, rows))} embeddings for {len(texts)} texts")
        return rows

    def failures(self) -> AbstractContextManager[None]:
        setting = "base_url" if self.options.base_url else "OLLAMA_HOST"
        return sorted_failures(f"Ollama at {self._sdk.base_url} ({setting})", self.key_hint)
