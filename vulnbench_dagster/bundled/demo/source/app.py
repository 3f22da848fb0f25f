"""A garden shop for measuring detectors. Some of its pages run what they are sent: never expose it."""

import argparse
import contextlib
import importlib
import signal
import sys
import tempfile
from pathlib import Path
from types import ModuleType

from flask import Flask, abort, render_template_string, request
from werkzeug.serving import make_server

# Set before our own modules load, so that running the app leaves its source folder unchanged.
sys.dont_write_bytecode = True

import storage  # noqa: E402

LOOPBACK = "127.0.0.1"
INDEX = """<!doctype html>
<title>Fern and Spade</title>
<h1>Fern and Spade</h1>
<ul>
{% for case in cases %}
  <li><a href="/{{ case.blueprint.name }}?{{ case.EXAMPLE | urlencode }}">{{ case.__doc__ }}</a></li>
{% endfor %}
</ul>
"""


def load_cases() -> list[ModuleType]:
    files = sorted((Path(__file__).parent / "cases").glob("case_*.py"))
    return [importlib.import_module(f"cases.{file.stem}") for file in files]


def refuse_outsiders() -> None:
    # Binding to loopback does not stop a page of another site, open in a local browser, from calling us.
    from_other_site = request.headers.get("Sec-Fetch-Site") in ("cross-site", "same-site")
    if request.remote_addr != LOOPBACK or from_other_site:
        abort(403)


def create_app(data_folder: Path) -> Flask:
    app = Flask(__name__, static_folder=None)
    app.config.update(DEBUG=False, DOCUMENTS=data_folder / "documents", TRUSTED_HOSTS=[LOOPBACK, "localhost"])
    storage.write_documents(app.config["DOCUMENTS"])
    app.before_request(refuse_outsiders)
    app.teardown_appcontext(storage.close_database)

    cases = load_cases()
    for case in cases:
        app.register_blueprint(case.blueprint)

    @app.get("/")
    def index() -> str:
        return render_template_string(INDEX, cases=cases)

    return app


def main() -> None:
    parser = argparse.ArgumentParser(description=f"Serve the demo shop on {LOOPBACK}, and nowhere else.")
    parser.add_argument("--port", type=int, default=0, help="default: any free port")
    port = parser.parse_args().port

    # Ending like Ctrl-C lets the temporary folder be removed.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # A file that a request creates by a relative name lands in that folder too.
    with tempfile.TemporaryDirectory(prefix="vulnbench-demo-") as folder, contextlib.chdir(folder):
        server = make_server(LOOPBACK, port, create_app(Path(folder)), threaded=True)
        print(f"http://{LOOPBACK}:{server.server_port}", flush=True)
        server.serve_forever()


if __name__ == "__main__":
    main()
