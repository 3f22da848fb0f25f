"""Serves pages on loopback, at an address that cannot be guessed, and to no other site's page."""

import secrets
import socket

from flask import Blueprint, Flask, Response, abort, request
from werkzeug.serving import WSGIRequestHandler, make_server

from vulnbench_dagster.core.errors import BadInput

_HOST = "127.0.0.1"
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class _Quiet(WSGIRequestHandler):
    def log_request(self, *_: object, **__: object) -> None:
        """Each line would hold the secret address."""


class Server:
    """It listens from the moment it is made. `url` is the address of the route `/` of `pages`."""

    def __init__(self, pages: Blueprint, port: int = 0) -> None:
        path = f"/{secrets.token_urlsafe(16)}"
        try:
            listening = socket.create_server((_HOST, port))
        except (OSError, OverflowError):
            raise BadInput(f"Cannot listen on port {port}. Choose another.") from None
        with listening:
            app = _application(pages, path)
            self._server = make_server(_HOST, port, app, True, request_handler=_Quiet, fd=listening.fileno())
        self.url = f"http://{_HOST}:{self._server.port}{path}/"

    def serve(self) -> None:
        """Returns on Ctrl-C, or on `stop` from another thread."""
        self._server.serve_forever()

    def stop(self) -> None:
        self._server.shutdown()


def _application(pages: Blueprint, path: str) -> Flask:
    app = Flask(__name__, static_folder=None)
    app.config.update(TRUSTED_HOSTS=[_HOST, "localhost"], MAX_CONTENT_LENGTH=100_000)
    app.register_blueprint(pages, url_prefix=path)

    @app.before_request
    def refuse_other_sites() -> None:
        if request.headers.get("Origin") not in (None, f"http://{request.host}"):
            abort(403)

    @app.after_request
    def harden(response: Response) -> Response:
        """A page that needs another policy sets its own."""
        for name, value in _HEADERS.items():
            response.headers.setdefault(name, value)
        return response

    return app
