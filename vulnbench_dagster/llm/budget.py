"""Limits on spending. A call's forecast cost is set aside before it is sent, and corrected by its reply."""

import threading
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from vulnbench_dagster.core.evaluation import new_id, now
from vulnbench_dagster.core.findings import UnitError
from vulnbench_dagster.core.fingerprint import fingerprint
from vulnbench_dagster.core.settings import Settings
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.llm.ledger import Entry, Ledger
from vulnbench_dagster.llm.orders import Origin
from vulnbench_dagster.llm.prices import Price, Prices, Use

if TYPE_CHECKING:
    from filelock import BaseFileLock

_LOOK_AGAIN_SECONDS = 0.05
_ROUNDING = 1e-9


class OverBudget(UnitError):
    def __init__(self, limit: str) -> None:
        super().__init__(
            "failed",
            f"not sent: the {limit} is spent, or has too little left for the forecast cost of a call. "
            "A later run continues from here",
        )


def today() -> str:
    """The name of the daily ledger."""
    return now().date().isoformat()


@dataclass(frozen=True)
class Hold:
    """Money set aside for one attempt at a call. If its process is killed, the forecast stays counted."""

    budget: "Budget"
    price: Price
    id: str
    ledgers: Sequence[str]
    dollars: float = 0.0

    def settle(self, used: Use) -> None:
        self.budget.close(self.ledgers, _entry(self.id, self.price, used))

    def release(self) -> None:
        """The server turned the call down, so nothing is billed."""
        self.budget.close(self.ledgers, Entry(id=self.id))


class Budget:
    def __init__(self, workspace: Workspace, settings: Settings) -> None:
        self._workspace = workspace
        self._settings = settings
        self._own_id = new_id()
        self._prices = Prices(workspace)
        self._ledgers: dict[str, Ledger] = {}
        self._in_flight: set[str] = set()
        self._changed = threading.Condition()
        self.is_set = settings.budget is not None or settings.daily_budget is not None

    def reserve(
        self, origin: Origin, price: Price, forecast: Use, longest: Use | None = None, id: str | None = None
    ) -> Hold:
        """Raises `OverBudget` when there is no room for `forecast`.

        `longest` is the call with the longest reply that it may get. A call waits for those in flight
        unless there is room beside the longest replies of them all, so only one can end above the limit.
        Without it, as for a batch, nothing waits for this call.
        """
        entry = _entry(id or new_id(), price, forecast)
        if longest:
            margin = max(0.0, (price.cost(longest) or 0.0) - entry.dollars)
            entry = replace(entry, sender=self._own_id, margin=margin)
        with self._changed:
            while True:
                limits = self._limits(origin.run_id)
                with self._lock:
                    if all(self._admits(name, *limit, entry, origin) for name, limit in limits.items()):
                        self._write(list(limits), entry)
                        return Hold(self, price, entry.id, list(limits), entry.dollars)
                self._changed.wait(_LOOK_AGAIN_SECONDS)

    def close(self, ledgers: Sequence[str], entry: Entry) -> None:
        if ledgers:
            with self._changed, self._lock:
                self._write(ledgers, entry)
                self._changed.notify_all()

    def is_spent_today(self, origin: Origin, model: str) -> bool:
        """Whether the daily budget has nothing left, or too little for the call at which a cell stopped."""
        ledger = self._ledger(today())
        ledger.refresh()
        left = (self._settings.daily_budget or 0.0) - ledger.total
        return left < _ROUNDING or left + _ROUNDING < ledger.refused.get(_cell(origin, model), 0.0)

    def _admits(self, name: str, what: str, limit: float, entry: Entry, origin: Origin) -> bool:
        """False while the calls in flight leave it open."""
        ledger = self._ledger(name)
        ledger.refresh()
        room = limit + _ROUNDING - ledger.total - entry.dollars
        flying = list(ledger.in_flight.values())
        if room >= sum(each.margin for each in flying):
            return True
        alive = {sender for sender in {each.sender or "" for each in flying} if self._is_alive(sender)}
        flying = [each for each in flying if each.sender in alive]
        if room + sum(each.dollars for each in flying) < 0:
            if name == today() and entry.dollars != ledger.refused.get(cell := _cell(origin, entry.model)):
                ledger.add(replace(entry, refused=cell))
            raise OverBudget(f"{what} of ${limit:g}")
        return room >= sum(each.margin for each in flying)

    def _write(self, ledgers: Sequence[str], entry: Entry) -> None:
        self._in_flight.discard(entry.id)
        try:
            for name in ledgers:
                self._ledger(name).add(entry)
            if entry.sender and ledgers:
                self._in_flight.add(entry.id)
        finally:
            self._show_life()

    def _show_life(self) -> None:
        """The system frees this lock when the process dies, so that no one waits for its calls."""
        if self._in_flight and not self._life.is_locked:
            self._life.acquire()
        elif not self._in_flight and self._life.is_locked:
            self._life.release()
            Path(self._life.lock_file).unlink(missing_ok=True)

    def _is_alive(self, sender: str) -> bool:
        from filelock import Timeout

        if sender == self._own_id:
            return bool(self._in_flight)
        with suppress(Timeout), self._life_of(sender).acquire(timeout=0):
            return False
        return True

    def _life_of(self, sender: str) -> "BaseFileLock":
        from filelock import FileLock

        return FileLock(self._workspace.folder("locks") / f"sending-{sender}.lock", thread_local=False)

    @cached_property
    def _life(self) -> "BaseFileLock":
        return self._life_of(self._own_id)

    @cached_property
    def _lock(self) -> "BaseFileLock":
        return self._workspace.lock("spend")

    def _limits(self, run_id: str | None) -> dict[str, tuple[str, float]]:
        settings, limits = self._settings, {}
        if settings.budget is not None:
            limits[fingerprint(settings.budget_id or run_id or self._own_id)] = ("budget", settings.budget)
        if settings.daily_budget is not None:
            limits[today()] = ("daily budget", settings.daily_budget)
        return limits

    def _ledger(self, name: str) -> Ledger:
        if name not in self._ledgers:
            self._ledgers[name] = Ledger(self._workspace, name, self._prices)
        return self._ledgers[name]


def _entry(id: str, price: Price, use: Use) -> Entry:
    return Entry(id=id, model=price.model, use=use, dollars=price.cost(use) or 0.0, price=price.mark)


def _cell(origin: Origin, model: str) -> str:
    return fingerprint(origin.target, model, origin.condition)
