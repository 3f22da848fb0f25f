"""The one server that a meter forwards to, and the real key for it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from vulnbench_dagster.llm.meter.apis import ApiName
from vulnbench_dagster.providers.anthropic_api import Anthropic
from vulnbench_dagster.providers.base import Provider
from vulnbench_dagster.providers.endpoint import Endpoint
from vulnbench_dagster.providers.ollama_local import Ollama
from vulnbench_dagster.providers.openai_api import OpenAI


def apis_of(provider: Provider) -> tuple[ApiName, ...]:
    """Those that its server speaks, the fittest first. The meter translates none into another."""
    if isinstance(provider, Anthropic):
        return ("anthropic",)
    if isinstance(provider, Ollama):
        return ("ollama", "openai-chat", "anthropic", "openai-responses")
    if isinstance(provider, OpenAI):
        is_own = provider._hosts_openai_models()
        return ("openai-responses", "openai-chat") if is_own else ("openai-chat", "openai-responses")
    return ()


@dataclass
class Upstream:
    provider: Provider
    root: str
    headers: Mapping[str, object] = field(repr=False)
    prefix: str = ""
    """The start of the meter's paths that `root` already stands for."""
    token: Callable[[], str] | None = None
    _endpoints: dict[object, Endpoint] = field(default_factory=dict)

    @classmethod
    def of(cls, provider: Provider) -> "Upstream | None":
        """Raises `ModelUnavailable` without a key."""
        if isinstance(provider, Ollama):
            return cls(provider, str(provider._sdk.base_url), provider._sdk.headers)
        if not isinstance(provider, Anthropic | OpenAI):
            return None
        client = provider.client
        root, headers = str(client.base_url), {**client.auth_headers, **client.default_headers}
        if isinstance(provider, OpenAI):
            return cls(provider, root, headers, "/v1", provider._token())
        return cls(provider, root, headers)

    def endpoint(self, path: str, headers: Mapping[str, str]) -> Endpoint:
        import httpx2

        if (key := (path, *headers.items())) not in self._endpoints:
            url = self.root.rstrip("/") + path.removeprefix(self.prefix)
            sent = {name.lower(): value for name, value in {**self.headers, **headers}.items()}
            self._endpoints[key] = Endpoint(url, sent, self.provider.options, httpx2.Client, self.token)
        return self._endpoints[key]
