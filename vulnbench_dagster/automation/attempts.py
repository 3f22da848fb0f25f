"""Bounds retries. A run that made progress is no failed attempt, so a budget may spread work over days."""

from collections.abc import Sequence
from dataclasses import dataclass

from vulnbench_dagster.automation.config import Automation
from vulnbench_dagster.core.evaluation import CellState
from vulnbench_dagster.core.fingerprint import fingerprint


@dataclass(frozen=True)
class Attempts:
    """Of the runs of one partition."""

    work: frozenset[str] = frozenset()
    """All that was asked of them."""
    least_left: float = 0.0
    count: int = 0
    """Runs since the last progress."""
    launched_at: float = 0.0

    def seeing(self, gaps: Sequence[CellState], release: str) -> "Attempts":
        """`release` is the model's digest, where known: new weights get new attempts."""
        work = frozenset(fingerprint(gap.cell.condition, gap.variant, release, length=6) for gap in gaps)
        left = round(sum(1 - gap.coverage for gap in gaps), 9)
        if work <= self.work and left >= self.least_left:
            return self
        return Attempts(work | self.work, left)

    def launched(self, now: float) -> "Attempts":
        return Attempts(self.work, self.least_left, self.count + 1, now)

    def next_at(self, config: Automation) -> float | None:
        """None when no attempt is left."""
        if self.count >= config.attempts:
            return None
        return self.launched_at + config.retry_seconds * 2.0 ** (self.count - 1) if self.count else 0.0
