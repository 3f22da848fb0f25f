"""Pages served from a thread of the test's own process."""

import threading
from contextlib import contextmanager

from vulnbench_dagster.web.server import Server


@contextmanager
def serving(pages):
    """Yields the address."""
    server = Server(pages)
    thread = threading.Thread(target=server.serve)
    thread.start()
    try:
        yield server.url
    finally:
        server.stop()
        thread.join()
