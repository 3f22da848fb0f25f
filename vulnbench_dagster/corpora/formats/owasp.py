"""The OWASP Benchmark's `expectedresults*.csv`: test name, category, real vulnerability, CWE."""

import csv
import io
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from vulnbench_dagster.core.errors import BadInput, unknown
from vulnbench_dagster.core.findings import UnitError
from vulnbench_dagster.core.labels import GroundTruth, Label
from vulnbench_dagster.core.source import language_of, read_source
from vulnbench_dagster.core.targets import Target
from vulnbench_dagster.corpora.base import LabelFormat, LabelSource
from vulnbench_dagster.corpora.label_columns import check_unread, label_table
from vulnbench_dagster.importers.fields import cwes
from vulnbench_dagster.places.paths import stem
from vulnbench_dagster.plumbing.tables import Table

_TRUTH = {"true": True, "false": False, "yes": True, "no": False, "1": True, "0": False}
_COLUMNS = ("name|case|^id$", "categ", "real|vulnerable", "cwe")
_DELIMITERS = ",;\t|"
# The Java and Python suites share their case names. The version in the header tells them apart.
_LANGUAGE_OF_VERSION = {"1.1": "java", "1.2": "java", "0.1": "python"}
_ROUTES_CHECKED = 40


class OwaspCsv(LabelFormat):
    name = "owasp"
    aliases = ("benchmark",)
    blind = True
    allows_subset = True

    def recognises(self, labels: LabelSource) -> bool:
        document = labels.document
        if document.first_character in ("{", "[", "<"):
            return False
        # A vuln list may have an id, a category and a truth value too.
        if (table := label_table(document)) and not _lists_cases(table):
            return False
        return _delimiter(document.text) is not None

    def read(self, labels: LabelSource, target: Target) -> GroundTruth:
        text = labels.document.text
        cases: dict[str, Label] = {}
        for number, label in _labels(text, labels.path):
            if cases.setdefault(label.label_id, label) != label:
                raise BadInput(f"{labels.path}, line {number}: {label.label_id} contradicts an earlier row.")
        for name in target.only:
            if name not in cases:
                raise unknown("case", name, list(cases)[:5])
        version = re.search(r"Benchmark version: *(\d+\.\d+)", text[:4096])
        return GroundTruth(
            kind=self.name,
            family="owasp",
            labels=tuple(label for name, label in cases.items() if not target.only or name in target.only),
            details={
                "language": _LANGUAGE_OF_VERSION.get(version[1]) if version else None,
                "cases": set(cases),
            },
        )

    def select(self, truth: GroundTruth, files: Sequence[str]) -> list[str]:
        return sorted(self.place(truth, files).values())

    def place(self, truth: GroundTruth, files: Sequence[str]) -> dict[str, str]:
        names = {label.label_id for label in truth.labels}
        placed: dict[str, str] = {}
        for path in filter(_is_code, files):
            if (name := stem(path)) in names and placed.setdefault(name, path) != path:
                raise BadInput(f"Two files hold the case {name}: {placed[name]} and {path}.")
        return placed

    def check(self, truth: GroundTruth, root: Path, files: Sequence[str], placed: Mapping[str, str]) -> None:
        if problem := _misfit(truth, root, files, placed):
            raise BadInput(f"The labels do not fit the source in {root}: {problem}.")


def _lists_cases(table: Table) -> bool:
    """Whether a table that also gives places is a suite's. Only the suites' own headings outweigh a line."""
    headings = " ".join(table.header).lower()
    if not (_header(table.header) and re.search("test|case", headings)):
        return False
    return "real vulnerability" in headings or {"location", "line"}.isdisjoint(table.positions)


def _is_code(path: str) -> bool:
    """The suites keep a web page of the same name beside each case."""
    return language_of(path) not in (None, "html")


def _misfit(truth: GroundTruth, root: Path, files: Sequence[str], placed: Mapping[str, str]) -> str | None:
    if not placed:
        return f"no file is named for a case, such as {truth.labels[0].label_id}"
    language = truth.details["language"]
    if language and (
        other := next((path for path in placed.values() if language_of(path) != language), None)
    ):
        return f"they are for the {language} suite, and {other} is not {language}"
    cases = truth.details["cases"]
    patterns = {re.sub(r"\d+$", "#", name) for name in cases if name[-1].isdigit()}
    for name in map(stem, filter(_is_code, files)):
        if name not in cases and re.sub(r"\d+$", "#", name) in patterns:
            return f"the case {name} has no label"
    present = [label for label in truth.labels if label.label_id in placed]
    for label in present[:: len(present) // _ROUTES_CHECKED + 1]:
        try:
            text = read_source(root, placed[label.label_id]).text
        except UnitError:
            continue
        route = re.search(rf"/(\w+)-\d\d/{re.escape(label.label_id)}\b", text)
        if route and route[1].lower() != label.category:
            return f"{label.label_id} is labelled {label.category}, and its route says {route[1]}"
    return None


def _rows(text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    try:
        for cells in reader:
            yield reader.line_num, [cell.strip() for cell in cells]
    except csv.Error as error:
        raise ValueError(f"line {reader.line_num}: {error}") from error


def _header(cells: list[str]) -> list[int] | None:
    """Where each of the four columns is, when this row names them."""
    places = [
        next((place for place, cell in enumerate(cells) if re.search(pattern, cell.lower())), -1)
        for pattern in _COLUMNS
    ]
    is_data = any(cell.lower() in ("true", "false") for cell in cells)
    return places if -1 not in places and len(set(places)) == 4 and not is_data else None


def _is_case(cells: list[str]) -> bool:
    return len(cells) >= 4 and (cells[2].lower() in _TRUTH or bool(cwes(cells[3])))


def _delimiter(text: str) -> str | None:
    for delimiter in _DELIMITERS:
        if any(_header(cells) or _is_case(cells) for _, cells in _rows(text[:8192], delimiter)):
            return delimiter
    return None


def _labels(text: str, origin: Path) -> Iterator[tuple[int, Label]]:
    """What stands above the header or the first case is a title. Below it, every row must be a case."""
    places: list[int] | None = None
    headings: list[str] = []
    unread: dict[str, set[str]] = defaultdict(set)
    for number, cells in _rows(text, _delimiter(text) or ","):
        if header := _header(cells):
            places, headings = header, cells
            if re.search(r"\b(not?|non|un)[ _-]?(real|vulnerable)", truth := cells[header[2]], re.IGNORECASE):
                raise ValueError(f"the column {truth!r} must say which cases are vulnerable")
        elif any(cells) and not cells[0].startswith("#") and (places or _is_case(cells)):
            places = places or [0, 1, 2, 3]
            row = [cells[place] if place < len(cells) else "" for place in places]
            yield number, _label(row, f"{origin}, line {number}")
            for place, (heading, cell) in enumerate(zip(headings, cells, strict=False)):
                if place not in places:
                    unread[heading].add(cell)
    for heading, values in unread.items():
        check_unread(heading, values, places_matter=False)


def _label(row: list[str], where: str) -> Label:
    name, category, real, cwe = row
    if not (name and category):
        raise BadInput(f"{where}: a row needs a test name, a category, true or false, and a CWE.")
    if real.lower() not in _TRUTH:
        raise BadInput(f"{where}: {real!r} is neither true nor false.")
    if not (numbers := cwes(cwe)):
        raise BadInput(f"{where}: {cwe!r} is not a CWE.")
    return Label(
        label_id=name, case_id=name, category=category.lower(), vulnerable=_TRUTH[real.lower()], cwes=numbers
    )
