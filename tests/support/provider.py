"""A loopback server that answers as Anthropic, Ollama and OpenAI do, with replies that a test scripts."""

import json
import os
import sys
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from vulnbench_dagster.core.chat import Message, Request
from vulnbench_dagster.providers.mock import Mock
from vulnbench_dagster.providers.options import Options

KEY = "sk-test-0123456789abcdef"
PREFIXES = ("api:anthropic", "api:openai", "local")
_STOPS = {
    "anthropic": {"stop": "end_turn", "length": "max_tokens", "refusal": "refusal"},
    "openai": {"stop": "stop", "length": "length", "refusal": "content_filter"},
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
class Asked:
    """One request, in the same shape whichever client sent it."""

    model: str
    system: str
    turns: list
    schema: dict
    body: dict
    headers: dict = field(default_factory=dict)

    @property
    def prompt(self):
        return self.turns[-1]


@dataclass
class Text:
    """A reply as it is. `stop` is stop, length or refusal."""

    text: str
    stop: str = "stop"
    usage: dict = field(default_factory=dict)


@dataclass
class Raw:
    """The whole body of a 200."""

    body: str


@dataclass
class Status:
    code: int
    body: str = "scripted failure"
    headers: dict = field(default_factory=dict)


@dataclass
class Drop:
    """Close the connection with no reply, after this many seconds."""

    after: float = 0


def like_mock(asked):
    request = Request((Message("user", asked.prompt),), asked.schema)
    return Text(Mock("mock", Options()).complete(request, 1).text)


class FakeProvider(ThreadingHTTPServer):
    """`script(asked)` returns a dict (sent as JSON), `Text`, `Raw`, `Status` or `Drop`.

    A call takes 100 + 10 tokens.
    """

    daemon_threads = True
    request_queue_size = 512

    def __init__(self, handler=None):
        super().__init__(("127.0.0.1", 0), handler or Handler)
        self.script = like_mock
        self.latency = 0
        self.models = {"one": "digest-1", "two": "digest-2"}
        self.asked = []
        self.url = f"http://127.0.0.1:{self.server_port}"

    @property
    def environment(self):
        return {
            "ANTHROPIC_BASE_URL": self.url,
            "ANTHROPIC_API_KEY": KEY,
            "OPENAI_BASE_URL": f"{self.url}/v1",
            "OPENAI_API_KEY": KEY,
            "OLLAMA_HOST": self.url,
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
        elif self.path.startswith("/v1/models"):
            self.send(200, {"object": "list", "has_more": False, "data": [{"id": name} for name in models]})
        else:
            self.send(404, {"error": "no such path"})

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        dialect = {"/v1/messages": "anthropic", "/v1/chat/completions": "openai", "/api/chat": "ollama"}[
            self.path
        ]
        asked = read_request(dialect, body)
        asked.headers = {name.lower(): value for name, value in self.headers.items()}
        self.server.asked.append(asked)
        key = self.headers.get("x-api-key") or self.headers.get("Authorization", "").removeprefix("Bearer ")
        if dialect != "ollama" and key != KEY:
            return self.send(401, {"error": {"message": f"invalid key {key}"}})
        if asked.model.removesuffix(":latest") not in self.server.models:
            return self.send(404, {"error": {"message": f"model {asked.model} not found"}})
        reply = self.server.script(asked)
        time.sleep(reply.after if isinstance(reply, Drop) else self.server.latency)
        if isinstance(reply, Drop):
            self.close_connection = True
            return None
        if isinstance(reply, Status):
            return self.send(reply.code, {"error": {"message": reply.body}}, reply.headers)
        return self.send(200, reply.body if isinstance(reply, Raw) else write_reply(dialect, asked, reply))


def read_request(dialect, body):
    if dialect == "anthropic":
        turns = [turn["content"][0]["text"] for turn in body["messages"]]
        return Asked(
            body["model"], body["system"][0]["text"], turns, body["output_config"]["format"]["schema"], body
        )
    system, *turns = (turn["content"] for turn in body["messages"])
    schema = body["format"] if dialect == "ollama" else body["response_format"]["json_schema"]["schema"]
    return Asked(body["model"], system, turns, schema, body)


def write_reply(dialect, asked, reply):
    reply = reply if isinstance(reply, Text) else Text(json.dumps(reply))
    message = {"role": "assistant", "content": reply.text}
    if dialect == "ollama":
        counts = {"prompt_eval_count": 100, "eval_count": 10} | reply.usage
        return {"model": asked.model, "message": message, "done": True, "done_reason": reply.stop, **counts}
    stop = _STOPS[dialect][reply.stop]
    if dialect == "openai":
        usage = {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110} | reply.usage
        return {
            "id": "c",
            "model": asked.model,
            "choices": [{"message": message, "finish_reason": stop}],
            "usage": usage,
        }
    return {
        "id": "m",
        "type": "message",
        "role": "assistant",
        "model": asked.model,
        "content": [{"type": "text", "text": reply.text}],
        "stop_reason": stop,
        "usage": {"input_tokens": 100, "output_tokens": 10} | reply.usage,
    }


def found(cwe, line=1, verdict="confirmed", **more):
    """One item of a review's `findings`."""
    item = {"title": "t", "description": "d", "severity": "high", "confidence": 0.9}
    return item | {"cwe": cwe, "line": line, "verdict": verdict} | more
