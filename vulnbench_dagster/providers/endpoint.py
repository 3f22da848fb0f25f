"""Plain JSON requests, with the address and the headers that a provider's SDK has worked out.

The SDKs' typed methods take 3 ms of CPU a call, which caps a process at about 200 calls a second.
"""

import json
from collections.abc import Callable, Generator, Iterator, Mapping
from contextlib import closing, contextmanager
from functools import cache, partial
from typing import TYPE_CHECKING, Any

from vulnbench_dagster.core.errors import ModelUnavailable
from vulnbench_dagster.plumbing.secrets import redact
from vulnbench_dagster.providers.failures import (
    ErrorEvent,
    Lost,
    connection_failure,
    event_failure,
    http_failure,
)
from vulnbench_dagster.providers.options import Options

if TYPE_CHECKING:
    import ssl

    import httpx2

DONE: dict[str, Any] = {}
"""The event that ends a stream of chat completions."""
_CONNECT_SECONDS = 10.0


def timeout_of(options: Options) -> "httpx2.Timeout":
    """The limit is on each silence. A host that never answers must not take as long."""
    import httpx2

    return httpx2.Timeout(options.timeout, connect=min(options.timeout, _CONNECT_SECONDS))


class Endpoint:
    def __init__(
        self,
        url: str,
        headers: Mapping[str, object],
        options: Options,
        client: "type[httpx2.Client]",
        token: Callable[[], str] | None = None,
    ) -> None:
        """`token` gives the bearer token of each request, where tokens expire."""
        import httpx2

        self._url = httpx2.URL(url)
        self._token = token
        self._open = partial(client, timeout=timeout_of(options), verify=_trust(), follow_redirects=True)
        # One for each call in flight: a shared client polls all its idle connections, under a lock.
        self._idle = [self._open()]
        self._headers = self._idle[0].headers.copy()
        # The SDKs mark a header that is not to be sent with an object of their own.
        self._headers.update({name: value for name, value in headers.items() if isinstance(value, str)})

    def ask(self, body: Mapping[str, Any] | None = None) -> Any:
        """POST the body, or GET when there is none."""
        with self._response(body) as response:
            return json.loads(response.read())

    def events(self, body: Mapping[str, Any]) -> Generator[Any, None, None]:
        """POST the body, and give each value of the stream. A reply that is no stream is one value."""
        with self._response(body) as response:
            for number, event in enumerate(_values(response)):
                if event is not DONE and (event.get("error") or event.get("type") == "error"):
                    raise ErrorEvent(event, begun=number > 0)
                yield event

    @contextmanager
    def _response(self, body: Mapping[str, Any] | None) -> "Iterator[httpx2.Response]":
        import httpx2

        method, content = ("GET", None) if body is None else ("POST", json.dumps(body))
        request = httpx2.Request(method, self._url, headers=self._headers, content=content)
        if self._token:
            request.headers["authorization"] = f"Bearer {self._token()}"
        try:
            client = self._idle.pop()
        except IndexError:
            client = self._open()
        try:
            with closing(client.send(request, stream=True)) as response:
                if not response.is_success:
                    response.read()
                yield response.raise_for_status()
        finally:
            self._idle.append(client)


def _values(response: "httpx2.Response") -> Iterator[Any]:
    import httpx2

    kind = response.headers.get("content-type", "")
    if "text/event-stream" in kind:
        for event in httpx2.EventSource(response, max_event_size=None):
            if event.data:
                yield DONE if event.data == "[DONE]" else json.loads(event.data)
    elif "ndjson" in kind:
        rest = b""  # `iter_lines` also splits at characters that a JSON string may hold
        for chunk in response.iter_bytes():
            *lines, rest = (rest + chunk).split(b"\n")
            yield from map(json.loads, filter(None, lines))
        if rest:
            yield json.loads(rest)
    else:
        yield json.loads(response.read())


@cache
def _trust() -> "ssl.SSLContext":
    """Loading the certificates is slow, and each client would do it."""
    import httpx2

    return httpx2.create_ssl_context()


@contextmanager
def sorted_failures(server: object, key_variable: str) -> Iterator[None]:
    """Around a request and the reading of its reply, whether by an `Endpoint` or by an SDK."""
    import httpx2

    try:
        yield
    except ErrorEvent as error:
        raise event_failure(error.event, key_variable, begun=error.begun) from None
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise Lost(f"{server} sent a reply of another form: {error!r}") from None
    except Exception as error:
        # An SDK wraps the HTTP library's error, or holds its response.
        if isinstance(response := getattr(error, "response", None), httpx2.Response):
            raise http_failure(response.status_code, response.text, response.headers, key_variable) from None
        for cause in (error, error.__cause__):
            if isinstance(cause, httpx2.LocalProtocolError):
                raise ModelUnavailable(
                    redact(f"Check {key_variable} for a stray space or line ending. {cause}")
                ) from None
            if isinstance(cause, httpx2.RequestError):
                raise connection_failure(cause, server) from None
        raise
