"""Ollama behind OpenAI's API.

There it drops the earlier messages and the start of a prompt that is too long, and nothing in the reply says
so. Its own API, at the same address, can be told to refuse such a prompt, so the calls go there.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

from vulnbench_dagster.core.chat import Completion, Request
from vulnbench_dagster.providers.endpoint import Endpoint
from vulnbench_dagster.providers.ollama_calls import OllamaCalls
from vulnbench_dagster.providers.options import Options
from vulnbench_dagster.providers.wire import ollama_chat

FINGERPRINT = "fp_ollama"
# As Ollama itself reads an effort.
_THINK: dict[str | None, bool | str] = {"none": False, "minimal": "low", "xhigh": "max"}
_MOST_CHARACTERS_PER_TOKEN = 7


@dataclass
class DisguisedOllama:
    endpoint: Callable[[str], Endpoint]
    """By its path from the address of the OpenAI API."""
    name: str
    options: Options
    _has_own_api: bool | None = None

    def has_own_api(self) -> bool:
        """A gateway may hide it."""
        import httpx2

        if self._has_own_api is None:
            try:
                self._has_own_api = "version" in self.endpoint("../api/version").ask()
            except httpx2.HTTPStatusError as error:
                if error.response.status_code == 429 or error.response.is_server_error:
                    raise
                self._has_own_api = False
            except ValueError:
                self._has_own_api = False
        return self._has_own_api

    def complete(self, request: Request) -> Completion:
        options = self.options
        body = ollama_chat.body(
            self.name,
            request,
            _THINK.get(options.effort, options.effort),
            num_predict=options.max_tokens,
            # The defaults of its OpenAI API, so that a reply is drawn as it would be there.
            temperature=1.0 if options.temperature is None else options.temperature,
            top_p=1.0,
        )
        return self._calls.complete(request, body)

    @cached_property
    def _calls(self) -> OllamaCalls:
        return OllamaCalls(lambda name: self.endpoint(f"../api/{name}"), None)


def checked_for_a_cut(reply: Completion, request: Request) -> Completion:
    """Behind a gateway only the count shows a cut: it is too low for the text, or it is a context's size."""
    count = reply.input_tokens or 0
    text = sum(len(" ".join(message.content.split())) for message in request.messages)
    is_round = count > 1000 and any((count + slack).bit_count() == 1 for slack in range(-4, 5))
    if reply.status == "ok" and (is_round or text > count * _MOST_CHARACTERS_PER_TOKEN):
        advice = (
            f"Ollama counted {count} tokens of {text} characters. Raise its context, or reach it as local:"
        )
        return replace(reply, status="truncated", advice=advice)
    return reply
