"""Gets a reply that fits the schema from Ollama.

Some versions of its chat API wait for the end of a model's thinking before they enforce a schema, and so
never do when the model is told not to think (ollama/ollama#15260). `/api/generate` enforces it at once.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from vulnbench_dagster.core.chat import Completion, Request
from vulnbench_dagster.providers.endpoint import Endpoint
from vulnbench_dagster.providers.wire import is_bound, ollama_chat


@dataclass
class OllamaCalls:
    endpoint: Callable[[str], Endpoint]
    """By its name under `/api`."""
    context: int | None
    chat_ignores_schemas: bool = False

    def complete(self, request: Request, body: dict[str, Any]) -> Completion:
        other = ollama_chat.as_generation(body) if is_bound(request) and body.get("think") is False else None
        if other and self.chat_ignores_schemas:
            return self._ask("generate", other, request)
        reply = self._ask("chat", body, request)
        # A model that thought all the same, as gpt-oss does, cannot answer under a schema from the start.
        if not (other and reply.reply_format == "prompt" and not reply.native and self._can_think(body)):
            return reply
        self.chat_ignores_schemas = True
        return self._ask("generate", other, request)

    def _ask(self, name: str, body: dict[str, Any], request: Request) -> Completion:
        return ollama_chat.completion(self.endpoint(name).events(body), request, self.context)

    def _can_think(self, body: dict[str, Any]) -> bool:
        import httpx2

        try:
            return "thinking" in self.endpoint("show").ask({"model": body["model"]}).get("capabilities", ())
        except httpx2.HTTPError:  # a gateway may hide it
            return False
