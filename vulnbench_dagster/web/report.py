"""The report as a page, made afresh for each visit, and where it is being served."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

from vulnbench_dagster.core.errors import VulnbenchError
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.engine.context import Context
from vulnbench_dagster.plumbing.files import write_atomically

if TYPE_CHECKING:
    from flask import Blueprint

_ADDRESS = "report-url"


def report_url(workspace: Workspace) -> str | None:
    """None when no `vulnbench ui` is running."""
    with suppress(FileNotFoundError):
        return (workspace.state / _ADDRESS).read_text()
    return None


@contextmanager
def serving_report(workspace: Workspace, port: int = 0) -> Iterator[str]:
    # Every run loads this module, and needs no web server.
    from vulnbench_dagster.web.server import Server

    server = Server(_pages(workspace), port)
    threading.Thread(target=server.serve, daemon=True).start()
    try:
        write_atomically(workspace.state / _ADDRESS, server.url)
        yield server.url
    finally:
        if report_url(workspace) == server.url:
            (workspace.state / _ADDRESS).unlink()
        server.stop()


def _pages(workspace: Workspace) -> "Blueprint":
    from flask import Blueprint, Response

    from vulnbench_dagster.reports.page.contents import report_of
    from vulnbench_dagster.reports.page.writing import MOST_MISTAKES, as_html

    pages, one_at_a_time = Blueprint("report", __name__), threading.Lock()

    @pages.get("/")
    def page() -> Response:
        try:
            with one_at_a_time:
                html = as_html(report_of(Context(workspace)), MOST_MISTAKES)
        except VulnbenchError as error:
            return Response(f"There is no report to show. {error}", 503, mimetype="text/plain")
        # The page holds the rest of its policy, with the hash of its script.
        return Response(html, headers={"Content-Security-Policy": "frame-ancestors 'none'"})

    return pages
