"""What has been spent or set aside under one limit. It is a file, so it holds across processes and kills."""

import contextlib
import json
from dataclasses import asdict, dataclass, replace

from pydantic import TypeAdapter

from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.llm.prices import Prices, Use
from vulnbench_dagster.plumbing.segments import whole_lines


@dataclass(frozen=True, kw_only=True)
class Entry:
    """One attempt at a call. A later entry with the same id replaces it."""

    id: str
    model: str = ""
    use: Use | None = None
    """Tokens, so that a corrected price applies. None when nothing was used."""
    dollars: float = 0.0
    price: str = ""
    """Which price gave `dollars`."""
    sender: str | None = None
    """While the call is in flight: who waits for it."""
    margin: float = 0.0
    """While it is in flight: how much more than `dollars` the longest reply would cost."""
    refused: str | None = None
    """The cell whose call this is, if there was no room for it. It then counts for nothing."""


_ENTRY = TypeAdapter(Entry)


class Ledger:
    """Writers hold the workspace's lock `spend`."""

    def __init__(self, workspace: Workspace, name: str, prices: Prices) -> None:
        self._path = workspace.state / "spend" / name / "ledger.jsonl"
        self._prices = prices
        self._read = 0
        self._dollars: dict[str, float] = {}
        self.in_flight: dict[str, Entry] = {}
        self.refused: dict[str, float] = {}
        """For each cell, the forecast of the last call that found no room."""
        self.total = 0.0
        for earlier in self._path.parent.glob("*.txt"):  # release 0.1 kept dollars alone
            for _, line in whole_lines(earlier):
                with contextlib.suppress(ValueError):
                    self.total += float(line)

    def add(self, entry: Entry) -> None:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        with self._path.open("a", encoding="ascii") as stream:
            stream.write(f"\n{json.dumps(asdict(entry))}\n")  # the first ends a line that a crash has torn

    def refresh(self) -> None:
        with contextlib.suppress(FileNotFoundError):
            for offset, line in whole_lines(self._path, self._read):
                self._read = offset + len(line)
                with contextlib.suppress(ValueError):
                    self._take(_ENTRY.validate_json(line))

    def _take(self, entry: Entry) -> None:
        price = self._prices.of(entry.model) if entry.use else None
        if entry.use and price and price.mark != entry.price and (cost := price.cost(entry.use)) is not None:
            entry = replace(entry, dollars=cost)
        if entry.refused:
            self.refused[entry.refused] = entry.dollars
            return
        self.total += entry.dollars - self._dollars.get(entry.id, 0.0)
        self._dollars[entry.id] = entry.dollars
        if entry.sender:
            self.in_flight[entry.id] = entry
        else:
            self.in_flight.pop(entry.id, None)
