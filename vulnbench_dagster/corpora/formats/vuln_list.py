"""A list of labels, as JSON or as a table: llm-vulnbench's `cwe` and `location`, or a report's columns."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from vulnbench_dagster.core.errors import BadInput
from vulnbench_dagster.core.labels import GroundTruth, Label
from vulnbench_dagster.core.targets import Target
from vulnbench_dagster.corpora.base import LabelFormat, LabelSource
from vulnbench_dagster.corpora.label_columns import COLUMNS, check_unread, label_table, names_labels
from vulnbench_dagster.importers.base import Document
from vulnbench_dagster.importers.fields import severity, typed_cwes
from vulnbench_dagster.places.spellings import file_place, is_link, line_range, parse_place
from vulnbench_dagster.plumbing.tables import positions_in, truth_value

_Cells = dict[str, str]
_Unread = list[tuple[str, list[str]]]

_ENDPOINT = re.compile(r"(?:([A-Za-z]+|\*)\s+)?((?:/|https?://)\S*?)(?:\s*\[(.*)\])?")
_PARTS = ("file", "line", "end_line", "method", "url", "parameter")
_TRUTH_COLUMNS = ("vulnerable", "safe", "verdict")
_VERDICTS = {"real": True, "confirmed": True, "true": True, "false": False, "not_supported": False}


class VulnList(LabelFormat):
    name = "vuln-list"
    aliases = ("realistic",)

    def recognises(self, labels: LabelSource) -> bool:
        match labels.document.json:
            case [{"cwe": _} | {"location": str()}, *_]:
                return True
            case [dict() as first, *_]:
                return names_labels(positions_in(list(first), COLUMNS))
        return label_table(labels.document) is not None

    def read(self, labels: LabelSource, target: Target) -> GroundTruth:
        if target.only:
            raise BadInput(
                f"{labels.path} holds the labels of one app, so there is nothing for --only to pick."
            )
        rows, unread = _rows(labels.document)
        found: dict[str, tuple[str, Label]] = {}
        for where, cells in rows.items():
            try:
                label = _label(cells)
            except ValueError as error:
                raise BadInput(f"{labels.path}, {where}: {error}.") from error
            earlier, same_id = found.setdefault(label.label_id, (where, label))
            if same_id != label:
                raise BadInput(f"{labels.path}, {where} contradicts {earlier} about {label.label_id}.")
        read = tuple(label for _, label in found.values())
        for heading, values in unread:
            check_unread(heading, values, lines_known=any(label.line or label.url for label in read))
        _check_blanks(rows, labels)
        return GroundTruth(kind=self.name, family="located", labels=read)


def _rows(document: Document) -> tuple[dict[str, _Cells], _Unread]:
    """Each row's cells, by where the row is, and the columns that are left over."""
    if table := label_table(document):
        blank = dict.fromkeys(table.positions, "")
        rows = {f"line {line}": blank | cells for line, cells in table.parse(document.origin, dict)}
        return rows, table.unread(document.origin)
    if not isinstance(document.json, list):
        raise ValueError("they are neither a JSON list nor a table with the columns cwe and location")
    rows, unread = {}, defaultdict(list)
    for number, entry in enumerate(document.json, 1):
        if not isinstance(entry, dict):
            raise BadInput(
                f"{document.origin}, entry {number}: it is not an object with a cwe and a location."
            )
        keys = list(entry)
        known = {name: keys[position] for name, position in positions_in(keys, COLUMNS).items()}
        rows[f"entry {number}"] = {name: _cell(entry[key]) for name, key in known.items()}
        for key in keys:
            if key not in known.values():
                unread[key].append(_cell(entry[key]))
    return rows, list(unread.items())


def _cell(value: object) -> str:
    if isinstance(value, list):
        return "; ".join(map(_cell, value))
    return "" if value is None else str(value).strip()


def _check_blanks(rows: dict[str, _Cells], labels: LabelSource) -> None:
    """A blank means a real bug only where the column does nothing but mark the decoys."""
    asked = {where: cells for where, cells in rows.items() if {"vulnerable", "verdict"} & cells.keys()}
    blank = [where for where, cells in asked.items() if not any(map(cells.get, _TRUTH_COLUMNS))]
    said = {_is_real(cells) for cells in asked.values() if any(map(cells.get, _TRUTH_COLUMNS))}
    if blank and said != {False}:
        raise BadInput(
            f"{labels.path}, {blank[0]}: it does not say whether it is a real bug; write true or false."
        )


def _label(cells: _Cells) -> Label:
    cwes = typed_cwes(cells.get("cwe", ""))
    cwes = tuple(dict.fromkeys((*cwes, *typed_cwes(cells.get("acceptable_cwes", "")))))
    if not cwes:
        raise ValueError("it names no CWE")
    place = _place(cells)
    also = [
        parse_place(other.strip()) for other in re.split("[;,|\n]", cells.get("also", "")) if other.strip()
    ]
    # An id made of what the label says keeps the labels' hash the same when rows are reordered.
    where = " ".join(map(str, place.values()))
    return Label(
        label_id=cells.get("id") or f"CWE-{cwes[0]} {where}",
        vulnerable=_is_real(cells),
        category=cells.get("category") or f"CWE-{cwes[0]}",
        cwes=cwes,
        severity=severity(cells.get("severity")),
        description=cells.get("message") or None,
        details={"also_at": also} if also else {},
        **place,
    )


def _is_real(cells: _Cells) -> bool:
    said = set()
    if cells.get("vulnerable"):
        said.add(truth_value(cells["vulnerable"]))
    if cells.get("safe"):
        said.add(not truth_value(cells["safe"]))
    if verdict := cells.get("verdict", "").lower():
        if verdict not in _VERDICTS:
            raise ValueError(f"the verdict {verdict!r} is neither real nor false")
        said.add(_VERDICTS[verdict])
    if len(said) > 1:
        raise ValueError("its columns disagree on whether it is a real bug")
    return False not in said


def _place(cells: _Cells) -> dict[str, Any]:
    """What all its columns say together."""
    place: dict[str, Any] = {}
    for part, value in _place_parts(cells):
        if value not in (None, "", "*") and place.setdefault(part, value) != value:
            raise ValueError(f"it gives the {part.replace('_', ' ')} as both {place[part]} and {value}")
    if not {"file", "url"} & place.keys():
        raise ValueError("it names no file or URL")
    for part, needed in (("line", "file"), ("end_line", "line"), ("method", "url"), ("parameter", "url")):
        if part in place and needed not in place:
            raise ValueError(f"it has the {part} {place[part]!r} and no {needed}")
    if place.get("end_line", place.get("line", 0)) < place.get("line", 0):
        raise ValueError("it ends before it starts")
    return {part: place[part] for part in _PARTS if part in place}


def _place_parts(cells: _Cells) -> Iterator[tuple[str, Any]]:
    if location := cells.get("location"):
        yield from _location(location, has_line=bool(cells.get("line"))).items()
    if file := cells.get("file"):
        yield from parse_place(file).items()
    if url := cells.get("url"):
        yield from (parse_place(url) if is_link(url) else _on_route(url)).items()
    if line := cells.get("line"):
        yield from line_range(line).items()
    if end_line := cells.get("end_line"):
        yield "end_line", line_range(end_line)["line"]
    yield "method", cells.get("method", "").upper()
    yield "parameter", cells.get("parameter")


def _location(text: str, *, has_line: bool) -> dict[str, Any]:
    is_web = re.match(r"([A-Za-z]+|\*)\s+/|https?://", text) and not is_link(text)
    place = None if is_web else file_place(text)
    # `/a/b` is a route, unless it has a line.
    if place and (not text.startswith("/") or place["line"] or has_line or text.endswith(":*")):
        return place
    return _on_route(text)


def _on_route(text: str) -> dict[str, Any]:
    if not (endpoint := _ENDPOINT.fullmatch(text)):
        raise ValueError(
            f"{text!r} is not a location; write `file:line`, `file:first-last` or `METHOD /path [parameter]`"
        )
    method, url, parameter = endpoint.groups()
    return {"method": method and method.upper(), "url": url, "parameter": parameter}
