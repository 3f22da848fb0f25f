"""Gets one request through to a provider, and knows when to stop trying."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from vulnbench_dagster.core.chat import Completion, Request
from vulnbench_dagster.core.errors import ModelUnavailable
from vulnbench_dagster.core.findings import UnitError
from vulnbench_dagster.llm.limiter import Limiter
from vulnbench_dagster.llm.retries import retrying
from vulnbench_dagster.providers.base import Provider
from vulnbench_dagster.providers.failures import Interrupted, Lost, Rejected, Transient, Unreachable

# Retrying thousands of units against a server that has gone down would take hours.
FAILURES_IN_A_ROW = 25
REJECTIONS_IN_A_ROW = 8

Payer = Callable[[Callable[[], Completion]], Completion]
"""Makes one attempt if the budget allows, and counts it."""


@dataclass(frozen=True)
class Delivery:
    outcome: Completion | UnitError
    attempts: int = 1
    seconds: float = 0.0
    lost_attempts: int = 0
    """Those that the server took and did not finish. Each may have been billed."""


@dataclass
class _Attempts:
    count: int = 0
    lost: int = 0
    last_started: float = 0.0


@dataclass
class _Rejections:
    """Those in a row, of requests of one kind."""

    count: int = 0
    unsent: int = 0
    reason: str = ""

    def check(self) -> None:
        if self.count >= REJECTIONS_IN_A_ROW:
            self.unsent += 1
            # Ever fewer still go, or a few bad files at the front would block the rest in every run.
            if self.unsent < REJECTIONS_IN_A_ROW or self.unsent.bit_count() > 1:
                raise UnitError("failed", f"not sent, as the server rejects these requests. {self.reason}")


class Sender:
    def __init__(self, provider: Provider, concurrency: int) -> None:
        self.provider = provider
        self.limiter = Limiter(concurrency)
        self.gate: Callable[[], None] | None = None
        """Runs before each attempt, and may raise `UnitError` to keep it from being sent."""
        self._unavailable: str | None = None
        self._has_answered = False
        self._failures_in_a_row = 0
        self._rejections: dict[object, _Rejections] = {}

    def identity(self) -> str:
        self._check_available()
        try:
            return retrying(self.provider.options)(self.provider.identity)
        except (Transient, UnitError, ModelUnavailable) as failure:
            self._unavailable = str(failure)
            raise ModelUnavailable(self._unavailable) from None

    def send(self, request: Request, repeat: int, pay: Payer = lambda attempt: attempt()) -> Delivery:
        if self._failures_in_a_row >= FAILURES_IN_A_ROW:
            raise UnitError("failed", f"not sent, as {FAILURES_IN_A_ROW} calls in a row had failed")
        # A server may reject one condition's schema or tools, and take another's.
        kind = (request.schema.get("title"), bool(request.tools))
        if rejections := self._rejections.get(kind):
            rejections.check()
        if not self._has_answered:
            self.provider.load_sdk()  # it takes seconds, which would use up the first call's time alone
        attempts = _Attempts()
        outcome: Completion | UnitError
        try:
            outcome = retrying(self.provider.options)(
                self._in_slot, pay, partial(self._try, request, repeat, attempts)
            )
            self._has_answered, self._failures_in_a_row = True, 0
            self._rejections.pop(kind, None)
        except Rejected as failure:
            rejections = self._rejections.setdefault(kind, _Rejections())
            rejections.count, rejections.reason = rejections.count + 1, failure.reason
            outcome = failure
        except UnitError as failure:
            if not attempts.count:
                raise
            outcome = failure
        except Transient as failure:
            if isinstance(failure, Unreachable) and not self._has_answered:
                self._unavailable = str(failure)
            self._check_available()
            self._failures_in_a_row += 1
            outcome = UnitError("failed", f"{failure} (after {attempts.count} attempts)")
        return Delivery(outcome, attempts.count, time.monotonic() - attempts.last_started, attempts.lost)

    def _in_slot(self, pay: Payer, attempt: Callable[[], Completion]) -> Completion:
        with self.limiter.slot():
            if gate := self.gate:
                gate()
            return pay(attempt)

    def _try(self, request: Request, repeat: int, attempts: _Attempts) -> Completion:
        self._check_available()
        attempts.count += 1
        attempts.last_started = time.monotonic()
        try:
            return self.provider.complete(request, repeat)
        except (Lost, Interrupted):
            attempts.lost += 1
            raise
        except ModelUnavailable as failure:
            self._unavailable = str(failure)
            raise

    def _check_available(self) -> None:
        if self._unavailable:
            raise ModelUnavailable(self._unavailable)
