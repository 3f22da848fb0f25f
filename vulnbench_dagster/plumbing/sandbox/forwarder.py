"""Runs inside a sandbox: leads a loopback port to a Unix socket, while a command runs.

Its arguments are the socket, the port and the command. Only the standard library is there to import.
"""

import socket
import subprocess
import sys
from contextlib import suppress
from threading import Thread


def pump(source: socket.socket, sink: socket.socket) -> None:
    with suppress(OSError):
        while data := source.recv(65536):
            sink.sendall(data)
    with suppress(OSError):
        sink.shutdown(socket.SHUT_WR)


def join(inner: socket.socket, path: str) -> None:
    with suppress(OSError), inner, socket.socket(socket.AF_UNIX) as outer:
        inner.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        outer.connect(path)
        Thread(target=pump, args=(inner, outer), daemon=True).start()
        pump(outer, inner)


def serve(listener: socket.socket, path: str) -> None:
    while True:
        Thread(target=join, args=(listener.accept()[0], path), daemon=True).start()


if __name__ == "__main__":
    door, port, *command = sys.argv[1:]
    Thread(target=serve, args=(socket.create_server(("127.0.0.1", int(port))), door), daemon=True).start()
    code = subprocess.call(command)
    sys.exit(code if code >= 0 else 128 - code)
