"""The meter as a tool sees it: an HTTP server that takes a throw-away key."""

import hmac
import json
import secrets
import socketserver
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from typing import Any

from vulnbench_dagster.llm.meter import Meter, Refusal
from vulnbench_dagster.llm.meter.apis import Api
from vulnbench_dagster.plumbing.secrets import variables_like

MOST_BYTES = 64_000_000
_PASSED_ON = ("anthropic-version", "anthropic-beta", "openai-beta")
_KEYS = ("ANTHROPIC_API_KEY", "OPENAI_API_KEY", "OLLAMA_API_KEY")


@dataclass
class Door:
    meter: Meter
    is_private: bool
    """Only the tool can reach it."""
    key: str = field(default_factory=lambda: f"vulnbench-{secrets.token_hex(16)}")
    port: int = 0
    in_flight: int = 0
    changed: threading.Condition = field(default_factory=threading.Condition)

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}"

    def environment(self) -> dict[str, str | None]:
        """None withholds a variable."""
        names = filter(None, [*_KEYS, self.meter.model.provider.key_variable])
        direct = ",".join(filter(None, ["127.0.0.1", *variables_like("NO_PROXY").values()]))
        return {
            **dict.fromkeys(names, self.key),
            "ANTHROPIC_AUTH_TOKEN": None,
            "ANTHROPIC_BASE_URL": self.url,
            "OPENAI_BASE_URL": f"{self.url}/v1",
            # Not every client of Ollama can send a key.
            "OLLAMA_HOST": self.url if self.is_private else f"{self.url}/{self.key}",
            **dict.fromkeys(("NO_PROXY", "no_proxy"), direct),
        }


@contextmanager
def serving(meter: Meter, socket: Path | None = None, port: int = 0) -> Iterator[Door]:
    """On a free loopback port; or on a Unix socket, which the caller makes appear at `port`."""
    door = Door(meter, is_private=bool(socket))
    handler = partial(_Handler, door)
    server = _UnixServer(str(socket), handler) if socket else _TcpServer(("127.0.0.1", 0), handler)
    with server:
        door.port = port if socket else server.socket.getsockname()[1]
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield door
        except KeyboardInterrupt:
            door.in_flight = 0  # a person is waiting
            raise
        finally:
            server.shutdown()
            # A call that the tool has walked away from is still billed.
            with door.changed:
                door.changed.wait_for(lambda: door.in_flight <= 0, meter.model.provider.options.timeout)


class _TcpServer(socketserver.ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 128


class _UnixServer(socketserver.ThreadingUnixStreamServer):
    daemon_threads = True
    request_queue_size = 128


class _Handler(BaseHTTPRequestHandler):
    """One request for each connection."""

    protocol_version = "HTTP/1.1"

    def __init__(self, door: Door, *connection: Any) -> None:
        self.door = door
        self.streaming: Api | None = None
        with suppress(OSError):
            super().__init__(*connection)

    def log_message(self, format: str, *args: Any) -> None:
        pass

    def do_POST(self) -> None:
        with self.door.changed:
            self.door.in_flight += 1
        try:
            self._answer()
        except Refusal as refusal:
            self._refuse(refusal)
        finally:
            with self.door.changed:
                self.door.in_flight -= 1
                self.door.changed.notify_all()

    do_GET = do_POST

    def _answer(self) -> None:
        meter, body = self.door.meter, self._body()
        path = self._admitted_path()
        headers = {name: self.headers[name] for name in _PASSED_ON if name in self.headers}
        if body is None or not (api := meter.api_at(path)):
            self._send(200, json.dumps(meter.look_up(path, headers, body)))
        elif api.streams(body):
            # The meter asks for the tokens in any case, and some clients trip over their empty chunk.
            wants_usage = (body.get("stream_options") or {}).get("include_usage")
            meter.call(api, path, headers, body, partial(self._stream, api, bool(wants_usage)))
            self._write(b"0\r\n\r\n")
        else:
            replies: list[Mapping[str, Any]] = []
            meter.call(api, path, headers, body, replies.append)
            self._send(200, json.dumps(replies[-1]))

    def _admitted_path(self) -> str:
        path, key = self.path.partition("?")[0], self.door.key
        first, _, rest = path[1:].partition("/")
        given = (
            first,
            self.headers["x-api-key"],
            self.headers.get("authorization", "").removeprefix("Bearer "),
        )
        has_key = any(hmac.compare_digest((each or "").encode(), key.encode()) for each in given)
        if not has_key and not (self.door.is_private and first == "api"):
            raise Refusal(401, "The meter takes only the key that the tool was given.")
        return f"/{rest}" if first == key else path

    def _body(self) -> dict[str, Any] | None:
        if self.command == "GET":
            return None
        length = self.headers.get("content-length", "")
        if not length.isdecimal() or int(length) > MOST_BYTES:
            raise Refusal(413, "The meter needs a Content-Length, of at most 64 MB.")
        with suppress(ValueError, RecursionError):
            if isinstance(body := json.loads(self.rfile.read(int(length))), dict):
                return body
        raise Refusal(400, "The request is no JSON object.")

    def _stream(self, api: Api, wants_usage: bool, event: Mapping[str, Any]) -> None:
        if not self.streaming:
            self.streaming = api
            self._head(200, {"content-type": api.stream_type, "transfer-encoding": "chunked"})
        if wants_usage or event.get("choices") != []:
            data = api.framed(event).encode()
            self._write(b"%x\r\n%s\r\n" % (len(data), data))

    def _refuse(self, refusal: Refusal) -> None:
        error = {"type": "error", "error": {"type": "api_error", "message": refusal.body}}
        if self.streaming:
            self._stream(self.streaming, True, error)  # and the stream is left unfinished
        else:
            text = refusal.body if refusal.body.lstrip().startswith("{") else json.dumps(error)
            self._send(refusal.status, text, refusal.headers)

    def _send(self, status: int, text: str, headers: Mapping[str, str] | None = None) -> None:
        data = text.encode()
        self._head(
            status, {"content-type": "application/json", "content-length": str(len(data)), **(headers or {})}
        )
        self._write(data)

    def _head(self, status: int, headers: Mapping[str, str]) -> None:
        self.send_response(status)
        for name, value in {**headers, "connection": "close"}.items():
            self.send_header(name, value)
        with suppress(OSError):
            self.end_headers()

    def _write(self, data: bytes) -> None:
        """When the tool has gone, its reply is still read to the end, for the tokens."""
        with suppress(OSError):
            self.wfile.write(data)
