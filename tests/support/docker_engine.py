"""Stands in for Docker's engine, behind its real client. An image is our own /usr, under bubblewrap."""

import json
import struct
import subprocess
import tempfile
from urllib.parse import parse_qs, urlsplit

from tests.support.provider import FakeProvider, Handler

_SYSTEM = ("/usr", "/bin", "/lib", "/lib64", "/etc/alternatives")


class DockerEngine(FakeProvider):
    def __init__(self):
        super().__init__(_Handler)
        self.images = {"reviewer:1": "sha256:01"}
        self.created = []
        self.process = None
        """That of the one container, until it is removed."""

    def start(self):
        config = self.created[-1]
        words = [
            "bwrap",
            "--unshare-all",
            "--die-with-parent",
            "--dev",
            "/dev",
            "--chdir",
            config["WorkingDir"],
        ]
        words += ["--share-net"] * (config["HostConfig"]["NetworkMode"] != "none")
        words += [word for path in _SYSTEM for word in ("--ro-bind-try", path, path)]
        words += [word for bind in config["HostConfig"]["Binds"] for word in ("--bind", *bind.split(":"))]
        variables = {"PATH": "/usr/local/bin:/usr/bin:/bin"} | dict(
            each.split("=", 1) for each in config["Env"]
        )
        self.logs = [tempfile.TemporaryFile() for _ in range(2)]  # noqa: SIM115
        self.process = subprocess.Popen(
            [*words, *config["Entrypoint"]], env=variables, stdout=self.logs[0], stderr=self.logs[1]
        )


class _Handler(Handler):
    def do_GET(self):
        engine, url = self.server, urlsplit(self.path)
        match url.path.split("/")[1:]:
            case ["version"]:
                self.send(200, {"ApiVersion": "1.47"})
            case [_, "images", name, "json"] if name in engine.images:
                self.send(200, {"Id": engine.images[name]})
            case [_, "containers", _, "json"]:
                code = engine.process and engine.process.poll()
                status = "created" if not engine.process else "running" if code is None else "exited"
                state = {"Status": status, "ExitCode": code or 0}
                self.send(200, {"Id": "one", "Config": {"Tty": False}, "State": state})
            case [_, "containers", _, "logs"]:
                stream = 1 if parse_qs(url.query)["stdout"] == ["1"] else 2
                with engine.logs[stream - 1] as log:
                    log.seek(0)
                    self.reply(200, struct.pack(">BxxxL", stream, len(data := log.read())) + data)
            case _:
                self.send(404, {"message": "No such image"})

    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if urlsplit(self.path).path.endswith("/create"):
            self.server.created.append(json.loads(body))
            self.send(201, {"Id": "one"})
        else:
            self.server.start()
            self.reply(204)

    def do_DELETE(self):
        self.server.process.kill()
        self.server.process.wait()
        self.server.process = None
        for log in self.server.logs:
            log.close()
        self.reply(204)

    def reply(self, code, data=b""):
        self.send_response(code)
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)
