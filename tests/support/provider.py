"""A loopback server that answers as each provider does, with replies that a test scripts."""

import json
import os
import re
import sys
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

from tests.support.dialects import (
    Asked,
    Text,
    aws_frame,
    calls,
    events_of,
    json_line,
    read_request,
    server_sent,
    write_reply,
)
from vulnbench_dagster.core.chat import Message, Request, Tool, ToolCall
from vulnbench_dagster.providers.mock import Mock
from vulnbench_dagster.providers.options import Options

__all__ = ["Asked", "Text", "calls", "read_request", "write_reply"]

KEY = "sk-test-0123456789abcdef"
PREFIXES = ("api:anthropic", "api:openai", "local")
CLOUDS = ("api:azure", "api:bedrock", "api:gemini", "api:vertex", "api:vertex-gemini")
_ROUTES = {
    r"/v1/messages": "anthropic",
    r"/model/(?P<model>.+)/invoke-with-response-stream": "anthropic",
    r"/v1/projects/.+/publishers/anthropic/models/(?P<model>.+):streamRawPredict": "anthropic",
    r"(/openai)?/v1/chat/completions": "openai",
    r"(/openai)?/v1/responses": "responses",
    r"/api/(chat|generate)": "ollama",
    r"/v1.*/models/(?P<model>.+):streamGenerateContent\?alt=sse": "gemini",
}
ADDRESSES = {
    "ANTHROPIC_BASE_URL": "",
    "ANTHROPIC_BEDROCK_BASE_URL": "",
    "ANTHROPIC_VERTEX_BASE_URL": "/v1",
    "AZURE_OPENAI_ENDPOINT": "",
    "GOOGLE_GEMINI_BASE_URL": "",
    "GOOGLE_VERTEX_BASE_URL": "",
    "OLLAMA_HOST": "",
    "OPENAI_BASE_URL": "/v1",
}


def cut_off_providers(monkeypatch, dead_url, folder):
    """No key, file of credentials or metadata service of this machine can be found by an SDK."""
    for name in list(os.environ):
        if name.startswith(
            ("ANTHROPIC_", "AWS_", "AZURE_", "CLOUD_ML_", "GEMINI_", "GOOGLE_", "OLLAMA_", "OPENAI_")
        ):
            monkeypatch.delenv(name)
    files = (
        "AWS_CONFIG_FILE",
        "AWS_SHARED_CREDENTIALS_FILE",
        "BOTO_CONFIG",
        "GOOGLE_APPLICATION_CREDENTIALS",
    )
    values = dict.fromkeys(ADDRESSES, dead_url) | dict.fromkeys(files, str(folder / "absent"))
    values |= {"AWS_EC2_METADATA_DISABLED": "true", "NO_GCE_CHECK": "true"}
    for name, value in (values | {"AZURE_TOKEN_CREDENTIALS": "EnvironmentCredential"}).items():
        monkeypatch.setenv(name, value)


@dataclass
class Raw:
    """The whole body of a 200."""

    body: str


@dataclass
class Status:
    """`body` is the error's message, or the whole of the JSON."""

    code: int
    body: str | dict = "scripted failure"
    headers: dict = field(default_factory=dict)


@dataclass
class Drop:
    """Close the connection with no reply, after this many seconds."""

    after: float = 0


@dataclass
class Paced:
    """A reply whose stream pauses before each event."""

    reply: object
    pause: float


@dataclass
class Broken:
    """A stream of half a reply. Then it stalls for some seconds, sends an error, or just ends."""

    reply: object
    stall: float = 0
    error: dict | None = None


def like_mock(asked):
    messages = [Message("user", asked.turns[0] if asked.results else asked.prompt)]
    for result in asked.results:
        messages += [Message("assistant", "", (ToolCall("", "", ""),)), Message("tool", result)]
    tools = tuple(Tool(name, "", parameters) for name, parameters in asked.tools.items())
    reply = Mock("mock", Options()).complete(Request(tuple(messages), asked.schema, tools), 1)
    wanted = [(call.name, json.loads(call.arguments)) for call in reply.tool_calls]
    return calls(*wanted) if wanted else Text(reply.text)


class FakeProvider(ThreadingHTTPServer):
    """`script(asked)` returns a dict (sent as JSON), `Text`, `calls(...)`, or one of the classes above.

    A call takes 100 + 10 tokens.
    """

    daemon_threads = True
    request_queue_size = 512

    def __init__(self, handler=None):
        super().__init__(("127.0.0.1", 0), handler or Handler)
        self.script = like_mock
        self.latency = 0
        self.pieces = 3
        self.models = {"one": "digest-1", "two": "digest-2"}
        self.asked = []
        self.fingerprint = None
        self.ollama_version = None
        self.capabilities = ["completion"]
        self.url = f"http://127.0.0.1:{self.server_port}"

    @property
    def environment(self):
        keys = dict.fromkeys(("ANTHROPIC_API_KEY", "OPENAI_API_KEY"), KEY)
        return keys | {name: self.url + path for name, path in ADDRESSES.items()}

    def cloud_environment(self, folder):
        """Each cloud's chain ends at its first link, with credentials that only this server takes."""
        login = folder / "google.json"
        account = dict.fromkeys(("client_id", "client_secret", "refresh_token"), "made up")
        account |= {"type": "authorized_user", "token": KEY, "expiry": "2999-01-01T00:00:00Z"}
        login.write_text(json.dumps(account))
        return dict.fromkeys(("AZURE_OPENAI_API_KEY", "GEMINI_API_KEY", "AWS_ACCESS_KEY_ID"), KEY) | {
            "AWS_SECRET_ACCESS_KEY": "made-up-secret",
            "CLOUDSDK_CONFIG": str(folder),
            "AWS_REGION": "us-east-1",
            "CLOUD_ML_REGION": "global",
            "GOOGLE_CLOUD_PROJECT": "project",
            "GOOGLE_APPLICATION_CREDENTIALS": str(login),
        }

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), ConnectionError):  # tests kill clients on purpose
            super().handle_error(request, client_address)


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    wbufsize = -1

    def log_message(self, *_):
        pass

    def send(self, code, value, headers=()):
        data = (value if isinstance(value, str) else json.dumps(value)).encode()
        self.send_response(code)
        for name, header in {
            "Content-Type": "application/json",
            "Content-Length": len(data),
            **dict(headers),
        }.items():
            self.send_header(name, str(header))
        self.end_headers()
        self.wfile.write(data)

    def do_GET(self):
        models = self.server.models
        if self.path == "/api/tags":
            self.send(
                200, {"models": [{"model": f"{name}:latest", "digest": models[name]} for name in models]}
            )
        elif self.path == "/api/version" and self.server.ollama_version:
            self.send(200, {"version": self.server.ollama_version})
        elif self.path.startswith("/v1/models"):
            self.send(200, {"object": "list", "has_more": False, "data": [{"id": name} for name in models]})
        elif self.path.startswith("/v1beta/models"):
            able = {"supportedGenerationMethods": ["generateContent"]}
            self.send(200, {"models": [{"name": f"models/{name}"} | able for name in models]})
        else:
            self.send(404, {"error": "no such path"})

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.path == "/api/show":
            return self.send(200, {"capabilities": self.server.capabilities})
        if self.path == "/api/generate":
            body["messages"] = [{"role": role, "content": body[role]} for role in ("system", "prompt")]
        route, dialect = next(
            (route, dialect) for path, dialect in _ROUTES.items() if (route := re.fullmatch(path, self.path))
        )
        asked = read_request(dialect, body)
        asked.model, asked.path = asked.model or unquote(route["model"]), self.path
        asked.headers = {name.lower(): value for name, value in self.headers.items()}
        self.server.asked.append(asked)
        if dialect != "ollama" and (key := self.key()) != KEY:
            return self.send(401, {"error": {"message": f"invalid key {key}"}})
        if asked.model.removesuffix(":latest") not in self.server.models:
            return self.send(404, {"error": {"message": f"model {asked.model} not found"}})
        reply = self.server.script(asked)
        time.sleep(reply.after if isinstance(reply, Drop) else self.server.latency)
        if isinstance(reply, Drop):
            self.close_connection = True
            return None
        if isinstance(reply, Status):
            body = reply.body if isinstance(reply.body, dict) else {"error": {"message": reply.body}}
            return self.send(reply.code, body, reply.headers)
        if isinstance(reply, Raw):
            return self.send(200, reply.body)
        whole = write_reply(dialect, asked, reply.reply if isinstance(reply, Paced | Broken) else reply)
        if self.server.fingerprint:
            whole["system_fingerprint"] = self.server.fingerprint
        if asked.body.get("stream") or "stream" in self.path:
            return self.stream(dialect, events_of(dialect, whole, asked.body, self.server.pieces), reply)
        return self.send(200, whole)

    def key(self):
        given = self.headers.get("Authorization", "")
        signed = re.match(r"AWS4-HMAC-SHA256 Credential=([^/]+)/", given)
        bearer = signed[1] if signed else given.removeprefix("Bearer ")
        return self.headers.get("x-api-key") or self.headers.get("x-goog-api-key") or bearer

    def stream(self, dialect, events, reply):
        kind, encode = "text/event-stream", server_sent
        if dialect == "ollama":
            kind, encode = "application/x-ndjson", json_line
        elif self.path.startswith("/model/"):
            kind, encode = "application/vnd.amazon.eventstream", aws_frame
        if self.path == "/api/generate":
            events = [{"response": event.pop("message")["content"]} | event for event in events]
        if isinstance(reply, Broken):
            named = {"type": "error"} if dialect == "anthropic" else {}
            events = events[: len(events) // 2] + [named | {"error": reply.error}] * bool(reply.error)
        self.send_response(200)
        self.send_header("Content-Type", kind)
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        for data in map(encode, events):
            if isinstance(reply, Paced):
                self.wfile.flush()
                time.sleep(reply.pause)
            self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))
        if isinstance(reply, Broken):
            self.wfile.flush()
            time.sleep(reply.stall)
        self.wfile.write(b"0\r\n\r\n")


def found(cwe, line=1, verdict="confirmed", **more):
    """One item of a review's `findings`."""
    item = {"title": "t", "description": "d", "severity": "high", "confidence": 0.9}
    return item | {"cwe": cwe, "line": line, "verdict": verdict} | more
