"""OpenAI, and any server that follows its API."""

from collections.abc import Callable
from contextlib import AbstractContextManager, closing
from dataclasses import replace
from functools import cache, cached_property
from itertools import chain, islice
from typing import TYPE_CHECKING

from vulnbench_dagster.core.chat import Completion, Request
from vulnbench_dagster.core.errors import ModelUnavailable
from vulnbench_dagster.providers.base import Provider
from vulnbench_dagster.providers.disguised_ollama import FINGERPRINT, DisguisedOllama, checked_for_a_cut
from vulnbench_dagster.providers.endpoint import Endpoint, sorted_failures, timeout_of
from vulnbench_dagster.providers.failures import Rejected
from vulnbench_dagster.providers.wire import chat, responses
from vulnbench_dagster.providers.wire.habits import Habits

if TYPE_CHECKING:
    import openai

_HOSTS_OF_OPENAI_MODELS = (".openai.com", ".azure.com")


class OpenAI(Provider):
    prefix = "api:openai"
    sdk = "openai"
    settings = ("max_tokens", "temperature", "effort")
    price_list = "openai"
    usual_key = "OPENAI_API_KEY"
    address_variable = "OPENAI_BASE_URL"
    _is_ollama = False

    @cached_property
    def client(self) -> "openai.OpenAI":
        key = self.key()
        if not (key or self.server()):
            raise ModelUnavailable(
                f"No API key: set {self.usual_key}, or {self.address_variable} for a server that needs none."
            )
        return self._client(key, self.server() or None)

    def _client(self, key: str | None, address: str | None) -> "openai.OpenAI":
        import openai

        return openai.OpenAI(
            api_key=key or "none", base_url=address, max_retries=0, timeout=timeout_of(self.options)
        )

    def _token(self) -> Callable[[], str] | None:
        """What gives each request its token, in place of a key."""
        return None

    def _hosts_openai_models(self) -> bool:
        return self.client.base_url.host.endswith(_HOSTS_OF_OPENAI_MODELS)

    @cached_property
    def _endpoint(self) -> Callable[[str], Endpoint]:
        from openai import DefaultHttpxClient

        headers, token = {**self.client.auth_headers, **self.client.default_headers}, self._token()
        root = self.client.base_url
        return cache(
            lambda path: Endpoint(str(root.join(path)), headers, self.options, DefaultHttpxClient, token)
        )

    @cached_property
    def _habits(self) -> dict[bool, Habits]:
        """By whether a request has tools, which may need another API."""
        own = self._hosts_openai_models()
        habits = Habits("max_completion_tokens" if own else "max_tokens")
        return {False: habits, True: replace(habits, responses=own)}

    @cached_property
    def _ollama(self) -> DisguisedOllama:
        return DisguisedOllama(self._endpoint, self.name, self.options)

    def models(self) -> dict[str, str]:
        # Some servers give the present time as `created`, so it cannot tell a new release.
        with self.failures():
            return {model.id: "" for model in self.client.models.list().data}

    def complete(self, request: Request, repeat: int) -> Completion:
        habits, tried = self._habits[bool(request.tools)], set()
        while True:
            tried.add(habits)
            try:
                with self.failures():
                    reply = self._ask(request, habits)
            except Rejected as rejection:
                if not (other := habits.after(rejection.words, request)) or other in tried:
                    raise
                habits = other
            else:
                # Only what has worked is kept, so a rejection that was misread changes no other call.
                if len(tried) > 1:
                    self._habits[bool(request.tools)] = habits
                return reply

    def peculiarities(self) -> list[str]:
        habits, is_ollama = self._habits[False], self._is_ollama
        facts = {
            "It is reached by the Responses API.": habits.responses,
            "It does not stream, so `timeout` limits the whole reply.": not habits.streams,
            "It is Ollama. Calls go to its own API, which refuses a prompt that it would cut.": is_ollama
            and self._ollama.has_own_api(),
            "It is Ollama behind a gateway, where only a token count shows a cut prompt.": is_ollama
            and not self._ollama.has_own_api(),
        }
        return [fact for fact, holds in facts.items() if holds]

    def _ask(self, request: Request, habits: Habits) -> Completion:
        if self._is_ollama and self._ollama.has_own_api():
            return self._ollama.complete(request)
        if habits.responses:
            body = responses.body(self.name, self.options, request, habits)
            return responses.completion(self._endpoint("responses").events(body), request, habits)
        body = chat.body(self.name, self.options, request, habits)
        with closing(self._endpoint("chat/completions").events(body)) as events:
            first = list(islice(events, 1))
            if not (first and first[0].get("system_fingerprint") == FINGERPRINT):
                return chat.completion(chain(first, events), request, habits)
            self._is_ollama = True
            if not self._ollama.has_own_api():
                return checked_for_a_cut(chat.completion(chain(first, events), request, habits), request)
        return self._ollama.complete(request)

    def failures(self) -> AbstractContextManager[None]:
        return sorted_failures(self.client.base_url, self.key_hint)
