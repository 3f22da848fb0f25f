"""Tables as people and spreadsheets save them: any of three delimiters, a title, blank rows."""

import csv
import io
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import TypeVar

from vulnbench_dagster.core.errors import BadInput
from vulnbench_dagster.plumbing.files import MAX_INPUT_BYTES

Columns = Mapping[str, tuple[str, ...]]
"""Each column's name, and the other headings that it goes by (lower case, letters only)."""
Parsed = TypeVar("Parsed")

_HEADER_WITHIN = 30

csv.field_size_limit(MAX_INPUT_BYTES)


@dataclass(frozen=True)
class Table:
    text: str
    delimiter: str
    header: list[str]
    header_line: int
    positions: dict[str, int]

    def parse(self, origin: object, read: Callable[[dict[str, str]], Parsed]) -> Iterator[tuple[int, Parsed]]:
        """Each row's line and what `read` makes of its cells. A ValueError there is named by that line."""
        return self._rows(origin, lambda cells: read(self._named(cells)))

    def unread(self, origin: object) -> list[tuple[str, list[str]]]:
        """The heading and the cells of each column that `parse` passes over."""
        rows = [cells for _, cells in self._rows(origin, list)]
        return [
            (heading, [cells[position] for cells in rows if position < len(cells)])
            for position, heading in enumerate(self.header)
            if position not in self.positions.values()
        ]

    def _rows(self, origin: object, read: Callable[[list[str]], Parsed]) -> Iterator[tuple[int, Parsed]]:
        lines = islice(io.StringIO(self.text, newline=""), self.header_line, None)
        rows = csv.reader(lines, delimiter=self.delimiter, skipinitialspace=True, strict=True)
        line = self.header_line + 1
        try:
            for row in rows:
                cells = [cell.strip() for cell in row]
                if any(cells) and cells != self.header:
                    if line == self._unfinished_line and len(cells) <= max(self.positions.values()):
                        raise ValueError("the file is cut off in the middle of this row")
                    yield line, read(cells)
                line = self.header_line + rows.line_num + 1
        except csv.Error as error:
            raise BadInput(f"{origin}, line {line}: a quote is misplaced or cut off ({error}).") from error
        except ValueError as error:
            raise BadInput(f"{origin}, line {line}: {error}.") from error

    @cached_property
    def _unfinished_line(self) -> int | None:
        return None if self.text.endswith("\n") else self.text.count("\n") + 1

    def _named(self, cells: list[str]) -> dict[str, str]:
        if any(cells[len(self.header) :]):
            raise ValueError(f"it has more cells than the header; quote text that holds {self.delimiter!r}")
        return {name: cells[position] for name, position in self.positions.items() if position < len(cells)}


def find_table(text: str, columns: Columns, fits: Callable[[set[str]], bool]) -> Table | None:
    """The table under the first line whose known headings satisfy `fits`."""
    for number, line in enumerate(islice(io.StringIO(text[:100_000], newline=""), _HEADER_WITHIN), 1):
        for delimiter in ",;\t":
            header = [cell.strip() for cell in next(csv.reader([line], delimiter=delimiter))]
            positions = positions_in(header, columns)
            if fits(set(positions)):
                return Table(text, delimiter, header, number, positions)
    return None


def positions_in(header: Sequence[str], columns: Columns) -> dict[str, int]:
    """Where each of the columns is, whatever the case and the punctuation of its heading."""
    headings = [_letters(cell) for cell in header]
    return {
        name: headings.index(found)
        for name, others in columns.items()
        if (found := next((each for each in (_letters(name), *others) if each in headings), None))
    }


def _letters(heading: str) -> str:
    return re.sub("[^a-z]", "", heading.lower())


def truth_value(cell: object) -> bool:
    word = str(cell).strip().lower().removesuffix(".0")
    if word not in ("true", "yes", "y", "1", "false", "no", "n", "0"):
        raise ValueError(f"{cell!r} is neither true nor false")
    return word in ("true", "yes", "y", "1")
