"""llm-vulnbench's list of `{"cwe": 89, "location": "POST /a/b [q]"}`, as JSON or as a table."""

import re
from collections.abc import Iterator
from typing import Any

from vulnbench_dagster.core.errors import BadInput
from vulnbench_dagster.core.labels import GroundTruth, Label
from vulnbench_dagster.core.targets import Target
from vulnbench_dagster.corpora.base import LabelFormat, LabelSource
from vulnbench_dagster.importers.base import Document
from vulnbench_dagster.importers.fields import line_number, severity, typed_cwes
from vulnbench_dagster.places.paths import normalise
from vulnbench_dagster.plumbing.tables import Table, find_table, truth_value

_COLUMNS = dict.fromkeys(("cwe", "location", "id", "vulnerable", "category", "severity", "description"), ())
_ENDPOINT = re.compile(r"(?:([A-Za-z]+|\*)\s+)?((?:/|https?://)\S*?)(?:\s*\[(.*)\])?")
_LINES = re.compile(r"(.+?):\s*(?:(\d+)(?:\s*-\s*(\d+)|:\d+)?|\*)")
_WHOLE_FILE = re.compile(r"[^:\[\]]*\.\w+|[^\s:\[\]]+")
_FORMS = "write `file:line`, `file:first-last` or `METHOD /path [parameter]`"


class VulnList(LabelFormat):
    name = "vuln-list"
    aliases = ("realistic",)

    def recognises(self, labels: LabelSource) -> bool:
        match labels.document.json:
            case [{"cwe": _} | {"location": str()}, *_]:
                return True
        return _table(labels.document) is not None

    def read(self, labels: LabelSource, target: Target) -> GroundTruth:
        if target.only:
            raise BadInput(
                f"{labels.path} holds the labels of one app, so there is nothing for --only to pick."
            )
        rows: dict[str, tuple[str, Label]] = {}
        for where, label in _rows(labels.document):
            earlier, same_id = rows.setdefault(label.label_id, (where, label))
            if same_id != label:
                raise BadInput(f"{labels.path}, {where} contradicts {earlier} about {label.label_id}.")
        return GroundTruth(
            kind=self.name, family="located", labels=tuple(label for _, label in rows.values())
        )


def _table(document: Document) -> Table | None:
    if document.json is not None:
        return None
    return find_table(document.text, _COLUMNS, lambda found: {"cwe", "location"} <= found)


def _rows(document: Document) -> Iterator[tuple[str, Label]]:
    if table := _table(document):
        yield from ((f"line {line}", label) for line, label in table.parse(document.origin, _label))
        return
    if not isinstance(document.json, list):
        raise ValueError("they are neither a JSON list nor a table with the columns cwe and location")
    for number, entry in enumerate(document.json, 1):
        try:
            yield f"entry {number}", _label(entry)
        except ValueError as error:
            raise BadInput(f"{document.origin}, entry {number}: {error}.") from error


def _label(entry: object) -> Label:
    if not isinstance(entry, dict):
        raise ValueError("it is not an object with a cwe and a location")
    text = {key: str(value).strip() for key, value in entry.items() if value is not None}
    named = entry["cwe"] if isinstance(entry.get("cwe"), list) else [text.get("cwe", "")]
    cwes = tuple(cwe for each in named for cwe in typed_cwes(str(each)))
    if not cwes:
        raise ValueError("it names no CWE")
    place = _place(text.get("location", ""))
    # An id made of what the label says keeps the labels' hash the same when rows are reordered.
    where = " ".join(str(part) for part in place.values() if part)
    return Label(
        label_id=text.get("id") or f"CWE-{cwes[0]} {where}",
        vulnerable=truth_value(text.get("vulnerable") or True),
        category=text.get("category") or f"CWE-{cwes[0]}",
        cwes=cwes,
        severity=severity(text.get("severity")),
        description=text.get("description") or None,
        **place,
    )


def _place(location: str) -> dict[str, Any]:
    is_web = re.match(r"([A-Za-z]+|\*)\s+/|https?://", location)
    if not is_web and (lines := _LINES.fullmatch(location)):
        first, last = line_number(lines[2]), line_number(lines[3])
        if first and last and last < first:
            raise ValueError(f"{location!r} ends before it starts")
        return {"file": normalise(lines[1]), "line": first, "end_line": last}
    if endpoint := _ENDPOINT.fullmatch(location):
        method, url, parameter = (part if part != "*" else None for part in endpoint.groups())
        return {"method": method and method.upper(), "url": url, "parameter": parameter or None}
    if _WHOLE_FILE.fullmatch(location):
        return {"file": normalise(location)}
    raise ValueError(f"{location!r} is not a location; {_FORMS}")
