"""How many calls may be in flight: fewer after a rate limit, more again as replies come."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from vulnbench_dagster.providers.failures import Transient

PROBE_SECONDS = 2.0


class Limiter:
    def __init__(self, ceiling: int) -> None:
        self.ceiling = ceiling
        self.limit = float(ceiling)
        self._in_flight = 0
        self._lowered_at = 0.0
        self._changed = threading.Condition()
        self._probe = threading.Lock()
        self.probed = threading.Event()

    @contextmanager
    def slot(self) -> Iterator[None]:
        # The first call goes alone: a wrong key then costs one request, and the prompt cache is warm.
        if not (self.probed.is_set() or self._probe.acquire(blocking=False)):
            self.probed.wait(PROBE_SECONDS)
            self.probed.set()
        with self._changed:
            self._changed.wait_for(lambda: self._in_flight < int(self.limit))
            self._in_flight += 1
        started, throttled = time.monotonic(), False
        try:
            yield
        except Transient as failure:
            throttled = failure.throttled
            raise
        finally:
            self._release(started, throttled)

    def _release(self, started: float, throttled: bool) -> None:
        with self._changed:
            self._in_flight -= 1
            if not throttled:
                self.limit = min(self.ceiling, self.limit + 1 / self.limit)
            elif started > self._lowered_at:  # calls that left together lower the limit once
                self.limit = max(1.0, self.limit / 2)
                self._lowered_at = time.monotonic()
            self._changed.notify(int(self.limit) - self._in_flight if self.limit > self._in_flight else 0)
        if not self.probed.is_set():
            self.probed.set()
