"""Limits on spending, kept in the workspace so that they hold across cells, runs and processes."""

import contextlib
import threading
from collections.abc import Iterable
from pathlib import Path

from vulnbench_dagster.core.evaluation import new_id, now
from vulnbench_dagster.core.findings import UnitError
from vulnbench_dagster.core.fingerprint import fingerprint
from vulnbench_dagster.core.settings import Settings
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.llm.journal import whole_lines


class OverBudget(UnitError):
    def __init__(self, limit: str) -> None:
        super().__init__("failed", f"not sent: the {limit} is spent. A later run continues from here")


class Ledger:
    """A sum of dollars. As in the journal, each writer appends to a segment of its own."""

    def __init__(self, workspace: Workspace, name: str) -> None:
        self._folder = workspace.state / "spend" / name
        self._segment = self._folder / f"{new_id()}.txt"
        self._read: dict[Path, int] = {}
        self._total = 0.0
        self._lock = threading.Lock()

    def add(self, dollars: float) -> None:
        self._folder.mkdir(parents=True, exist_ok=True)
        with self._lock, self._segment.open("a", encoding="ascii") as stream:
            stream.write(f"{dollars:.12f}\n")

    def total(self) -> float:
        with self._lock:
            for segment in self._folder.glob("*.txt"):
                for offset, line in whole_lines(segment, self._read.get(segment, 0)):
                    self._read[segment] = offset + len(line)
                    with contextlib.suppress(ValueError):  # torn by a full disk
                        self._total += float(line)
            return self._total

    def has_reached(self, limit: float) -> bool:
        return round(self.total(), 9) >= limit


def today() -> str:
    """The name of the daily ledger."""
    return now().date().isoformat()


class Budget:
    def __init__(self, workspace: Workspace, settings: Settings) -> None:
        self._workspace = workspace
        self._settings = settings
        self._own_id = new_id()
        self._ledgers: dict[str, Ledger] = {}
        self.is_set = settings.budget is not None or settings.daily_budget is not None

    def admit(self, run_id: str | None) -> list[str]:
        """The ledgers that a new call is charged to. Raises `OverBudget` when one has nothing left."""
        limits = self._limits(run_id)
        for name, (what, limit) in limits.items():
            if self._ledger(name).has_reached(limit):
                raise OverBudget(f"{what} of ${limit:g}")
        return list(limits)

    def charge(self, ledgers: Iterable[str], dollars: float) -> None:
        for name in ledgers:
            self._ledger(name).add(dollars)

    def _limits(self, run_id: str | None) -> dict[str, tuple[str, float]]:
        settings, limits = self._settings, {}
        if settings.budget is not None:
            limits[fingerprint(settings.budget_id or run_id or self._own_id)] = ("budget", settings.budget)
        if settings.daily_budget is not None:
            limits[today()] = ("daily budget", settings.daily_budget)
        return limits

    def _ledger(self, name: str) -> Ledger:
        return self._ledgers.get(name) or self._ledgers.setdefault(name, Ledger(self._workspace, name))
