"""An Ollama server, at OLLAMA_HOST."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import TYPE_CHECKING

from vulnbench_dagster.core.chat import Completion, Request
from vulnbench_dagster.core.errors import ModelUnavailable
from vulnbench_dagster.providers.base import Provider
from vulnbench_dagster.providers.failures import Transient, connection_failure, http_failure

if TYPE_CHECKING:
    import httpx
    import ollama


class Ollama(Provider):
    prefix = "local"
    settings = ("max_tokens", "temperature", "seed", "num_ctx", "think")
    concurrency = 2
    is_free = True

    @cached_property
    def client(self) -> "ollama.Client":
        import httpx
        import ollama

        unlimited = httpx.Limits(max_connections=None, max_keepalive_connections=None)
        return ollama.Client(timeout=self.options.timeout, limits=unlimited)

    @property
    def http(self) -> "httpx.Client":
        """The SDK's own connection. Its `chat()` cannot send `truncate`, and its errors drop Retry-After."""
        return self.client._client  # type: ignore[no-any-return]

    def models(self) -> dict[str, str]:
        import ollama

        with self.failures():
            listing = ollama.ListResponse(**self.http.get("/api/tags").raise_for_status().json())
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
        import ollama

        options = self.options
        sampling = {"num_ctx": options.num_ctx, "num_predict": options.max_tokens}
        body = {
            "model": self.name,
            "messages": request.as_dicts(),
            "format": request.schema,
            "stream": False,
            "think": options.think,
            # Without these the server drops the start of a long prompt and still answers 200.
            "truncate": False,
            "shift": False,
            "options": sampling
            | {"seed": options.seed + repeat - 1}
            | ({} if options.temperature is None else {"temperature": options.temperature}),
        }
        with self.failures():
            reply = ollama.ChatResponse(**self.http.post("/api/chat", json=body).raise_for_status().json())
        # A server too old to know `truncate` shows the cut only by a prompt that fills the context.
        cut = reply.done_reason == "length" or (reply.prompt_eval_count or 0) >= options.num_ctx
        return Completion(
            text=reply.message.content or "",
            status="truncated" if cut else "ok" if reply.done else "malformed",
            stop_reason=reply.done_reason,
            input_tokens=reply.prompt_eval_count,
            output_tokens=reply.eval_count,
        )

    def embed(self, texts: Sequence[str]) -> Sequence[Sequence[float]]:
        import ollama

        with self.failures():
            response = self.http.post("/api/embed", json={"model": self.name, "input": list(texts)})
            rows = ollama.EmbedResponse(**response.raise_for_status().json()).embeddings
        if len(rows) != len(texts) or not all(rows):
            raise Transient(f"Ollama sent {sum(map(bool, rows))} embeddings for {len(texts)} texts")
        return rows

    @contextmanager
    def failures(self) -> Iterator[None]:
        import httpx

        try:
            yield
        except httpx.HTTPStatusError as error:
            response = error.response
            raise http_failure(
                response.status_code, response.text, response.headers, "OLLAMA_API_KEY"
            ) from None
        except httpx.RequestError as error:
            raise connection_failure(error, f"Ollama at {self.http.base_url} (OLLAMA_HOST)") from None
        except (TypeError, ValueError) as error:
            raise Transient(f"OLLAMA_HOST does not answer as Ollama does: {error}") from None
