"""Stands between an outside tool and the cell's provider. Each call is budgeted and journalled as ours are.

`server` speaks HTTP to the tool, `upstream` to the provider, and `apis` knows the forms of both.
"""

import threading
import time
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import asdict, replace
from typing import Any

from vulnbench_dagster.core.chat import Call, Completion, Message, Request
from vulnbench_dagster.core.errors import ModelUnavailable
from vulnbench_dagster.core.findings import UnitError
from vulnbench_dagster.core.fingerprint import fingerprint
from vulnbench_dagster.importers.base import WHOLE_RUN
from vulnbench_dagster.llm.budget import OverBudget
from vulnbench_dagster.llm.forecast import characters
from vulnbench_dagster.llm.journal import call_key
from vulnbench_dagster.llm.meter.apis import (
    APIS,
    SETTINGS,
    Api,
    Events,
    as_in_any_run,
    as_messages,
    beside_messages,
    longest_reply,
)
from vulnbench_dagster.llm.meter.upstream import Upstream, apis_of
from vulnbench_dagster.llm.orders import Order
from vulnbench_dagster.llm.prices import Use
from vulnbench_dagster.llm.session import Session
from vulnbench_dagster.plumbing.secrets import redact, secrets
from vulnbench_dagster.providers.base import Provider
from vulnbench_dagster.providers.disguised_ollama import FINGERPRINT, checked_for_a_cut
from vulnbench_dagster.providers.endpoint import Endpoint, sorted_failures
from vulnbench_dagster.providers.failures import Lost, Transient
from vulnbench_dagster.providers.ollama_local import Ollama

Emit = Callable[[Mapping[str, Any]], None]

_FREE = ("/v1/models", "/v1/messages/count_tokens", "/api/tags", "/api/version", "/api/show")
# The provider would run these itself: on the internet, where the labels are, and at a price beside tokens.
_HOSTED_TOOLS = ("web_", "mcp", "code_", "file_search", "image_generation", "advisor")
_HOSTED_OPTIONS = ("mcp_servers", "web_search_options", "plugins", "background", "fallbacks", "models")
# These change the price of a token.
_TIERS = ("service_tier", "speed")
PROMPT_CUT = "prompt_cut"
"""The stop reason of a call whose prompt the server shortened without a word."""


class Refusal(Exception):
    """What the tool is answered in place of a reply."""

    def __init__(self, status: int, body: str, headers: Mapping[str, str] | None = None) -> None:
        super().__init__(body)
        self.status, self.body, self.headers = status, body, dict(headers or {})


def settings_of(provider: Provider) -> dict[str, Any]:
    """Those of the model's settings that replace the tool's own."""
    return {name: value for name, value in provider.generation().items() if name in SETTINGS}


class Meter:
    """For one run of one tool."""

    def __init__(self, session: Session) -> None:
        self.session, self.model = session, session.model
        self.model.check_price()
        self.model.journal.refresh()
        self.upstream = Upstream.of(self.model.provider)
        self.apis = apis_of(self.model.provider)
        self.calls: list[Call] = []
        """Without their texts."""
        self.turned_down: list[str] = []
        """Why requests were not forwarded."""
        self.unanswered: dict[str, str] = {}
        """Why a request met an outage each time that it was sent, by its hash."""
        self.stopped = threading.Event()
        self.why_stopped = ""
        self._answered: Counter[str] = Counter()
        self._lock = threading.Lock()

    def api_at(self, path: str) -> Api | None:
        return next((api for api in APIS if path in api.paths and api.name in self.apis), None)

    def look_up(self, path: str, headers: Mapping[str, str], body: dict[str, Any] | None) -> Any:
        """A request that costs nothing."""
        if not self.upstream or path not in _FREE:
            reason = f"The meter of {self.model.name} does not forward {path}."
            raise self._turn_down(404, reason) if body and "model" in body else Refusal(404, reason)
        try:
            with sorted_failures(self.upstream.root, self.model.provider.key_hint):
                return self.upstream.endpoint(path, headers).ask(body)
        except (Transient, UnitError, ModelUnavailable) as failure:
            raise _passed_on(failure) from None

    def call(self, api: Api, path: str, headers: Mapping[str, str], body: dict[str, Any], emit: Emit) -> None:
        """Gives `emit` each event of the reply. Raises `Refusal`."""
        assert self.upstream
        if self.stopped.is_set():
            raise Refusal(402, self.why_stopped)
        body = self._admitted(api, body)
        request = self._request(api, body)
        name = fingerprint(as_in_any_run(request))
        with self._lock:
            # A tool that sends one request twice wants two replies.
            self._answered[name] += 1
            order = self._order(request | {"time_asked": self._answered[name]})
        if (call := self.model.known(order)) and call.turn:
            self._use(call)
            for event in call.turn["events"]:
                emit(event)
            return
        try:
            self._forward(api, self.upstream.endpoint(path, headers), body, order, emit)
            self.unanswered.pop(name, None)
        except (Transient, UnitError, ModelUnavailable) as failure:
            with self._lock:
                self._answered[name] -= 1
            if isinstance(failure, OverBudget | ModelUnavailable):
                self._stop(str(failure))
            elif isinstance(failure, Transient):
                self.unanswered[name] = str(failure)
            raise _passed_on(failure) from None

    def _forward(self, api: Api, endpoint: Endpoint, body: dict[str, Any], order: Order, emit: Emit) -> None:
        assert self.upstream
        events: list[Mapping[str, Any]] = []
        outcome: Completion | UnitError = UnitError("failed", "the reply did not end")
        size, is_lost = characters(order.blank), True
        with self.model.account.attempt(self.session.origin, size, longest_reply(body)) as attempt:
            started = time.monotonic()
            try:
                with sorted_failures(self.upstream.root, self.model.provider.key_hint):
                    for event in endpoint.events(body):
                        events.append(event)
                        emit(event)
                    outcome, is_lost = self._reply(api, order, events), False
                attempt.settle(Use.of(outcome), len(outcome.text))
            except (Transient, UnitError, ModelUnavailable) as failure:
                outcome = UnitError("failed", str(failure))
                if not (is_lost := isinstance(failure, Lost) or bool(events)):
                    attempt.release()
                raise
            finally:
                seconds = time.monotonic() - started
                self._note(order, outcome, events, latency_seconds=seconds, lost_attempts=int(is_lost))

    def _reply(self, api: Api, order: Order, events: Events) -> Completion:
        reply = api.read(events)
        is_ollama = isinstance(self.model.provider, Ollama) or any(
            event.get("system_fingerprint") == FINGERPRINT for event in events
        )
        if api.name == "ollama" or not is_ollama or not reply.input_tokens:
            return reply
        said = tuple(Message("user", each["content"]) for each in order.blank.request["messages"])
        if checked_for_a_cut(reply, Request(said, {})) is reply:
            return reply
        advice = f"Ollama read only {reply.input_tokens} tokens of the prompt. Raise OLLAMA_CONTEXT_LENGTH."
        return replace(reply, status="truncated", stop_reason=PROMPT_CUT, advice=advice)

    def _note(self, order: Order, outcome: Completion | UnitError, events: list[Any], **details: Any) -> None:
        if isinstance(outcome, UnitError):
            call = order.settled(outcome, **details)
        else:
            # What a reply must look like is for the tool to say.
            status = "ok" if outcome.status == "malformed" else outcome.status
            call = order.settled(replace(outcome, status=status, tool_calls=()), **details)
            turn = {"tool_calls": list(map(asdict, outcome.tool_calls)), "events": events}
            call = replace(call, turn=turn, reply_format=None)
        call = self.model.price.priced(call)
        self._use(call)
        try:
            self.model.journal.append(call)
        except OSError as error:
            self._stop(f"Cannot write the journal: {error.strerror}.")

    def _use(self, call: Call) -> None:
        with self._lock:
            self.calls.append(replace(call, request={}, turn=None, reply=call.reply and "…"))
            self.session.use(WHOLE_RUN, call)

    def _admitted(self, api: Api, body: dict[str, Any]) -> dict[str, Any]:
        """The request as it is forwarded."""
        own, asked = self.model.provider.name, str(body.get("model"))
        if asked.removesuffix(":latest") != own.removesuffix(":latest"):
            raise self._turn_down(400, f"The meter forwards calls to {own} alone, and not to {asked}.")
        body = {name: value for name, value in body.items() if name not in (*_HOSTED_OPTIONS, *_TIERS)}
        if isinstance(body.get("tools"), list):
            body["tools"] = [tool for tool in body["tools"] if not _is_hosted(tool)]
        for name, value in settings_of(self.model.provider).items():
            match api.settings.get(name):
                case (field,):
                    body[field] = value
                case (group, field):
                    body[group] = {**(body.get(group) or {}), field: value}
        if api.name == "openai-chat" and api.streams(body):
            body["stream_options"] = {**(body.get("stream_options") or {}), "include_usage": True}
        if api.name == "ollama":  # or it drops the start of a long prompt, and answers 200
            body |= {"truncate": False, "shift": False}
        return body

    def _request(self, api: Api, body: dict[str, Any]) -> dict[str, Any]:
        known = secrets()
        said = [each | {"content": redact(each["content"], known)} for each in as_messages(body)]
        tools = body.get("tools") or []
        return {"api": api.name, "messages": said, "tools": tools, "generation": beside_messages(body)}

    def _order(self, request: dict[str, Any]) -> Order:
        order = self.model.order(Request((), {}), None, replace(self.session.origin, unit=WHOLE_RUN))
        key = call_key(self.model.identity, as_in_any_run(request), order.blank.repeat)
        return replace(order, blank=replace(order.blank, key=key, request=request))

    def _turn_down(self, status: int, reason: str) -> Refusal:
        self.turned_down.append(reason)
        return Refusal(status, reason)

    def _stop(self, reason: str) -> None:
        self.why_stopped = self.why_stopped or reason
        self.stopped.set()


def _is_hosted(tool: object) -> bool:
    return isinstance(tool, dict) and str(tool.get("type")).startswith(_HOSTED_TOOLS)


def _passed_on(failure: Exception) -> Refusal:
    """The provider's own answer where there is one, since tools act on its status and its words."""
    import httpx2

    if isinstance(response := getattr(failure.__context__, "response", None), httpx2.Response):
        names = ("retry-after", "x-should-retry")
        headers = {name: response.headers[name] for name in names if name in response.headers}
        return Refusal(response.status_code, redact(response.text), headers)
    status = 502 if isinstance(failure, Transient) else 402 if isinstance(failure, OverBudget) else 400
    return Refusal(status, redact(str(failure)))
