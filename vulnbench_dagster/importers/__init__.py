"""Turns a tool's report into findings: one file a format, chosen by content."""

import dataclasses
from operator import attrgetter
from pathlib import Path
from typing import get_args

from pydantic import ValidationError

from vulnbench_dagster.core.errors import BadInput, explain
from vulnbench_dagster.core.findings import Finding
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.importers.archives import is_archive, unpacked
from vulnbench_dagster.importers.base import Document, Importer, Report
from vulnbench_dagster.importers.fields import NUMBER_LIMIT
from vulnbench_dagster.importers.unread import why_unread
from vulnbench_dagster.plugins import discover, with_problems
from vulnbench_dagster.plumbing.files import read_text

_TEXT_FIELDS = [
    field.name for field in dataclasses.fields(Finding) if get_args(field.type)[0] in (str, str | None)
]


class UnknownShape(BadInput):
    """A whole, readable file that no importer recognises."""


def importers(workspace: Workspace | None = None) -> dict[str, type[Importer]]:
    return discover(__name__, Importer, workspace)


def read_report(path: Path, workspace: Workspace | None = None) -> Report:
    return parse_report(
        unpacked(path) if is_archive(path) else Document(str(path), read_text(path)), workspace
    )


def parse_report(document: Document, workspace: Workspace | None = None) -> Report:
    if not document.text.strip():
        raise BadInput(f"{document.origin} is empty. A tool that found nothing still writes a report.")
    known = importers(workspace)
    # Plug-ins come first: a built-in reader cannot know how their formats differ from its own.
    for name, kind in sorted(known.items(), key=lambda item: item[1].__module__.startswith(__name__)):
        importer = kind()
        try:
            if importer.recognises(document):
                return _checked(importer.read(document))
        except (AttributeError, LookupError, TypeError, ValueError, OverflowError) as error:
            raise BadInput(
                f"{document.origin} is not a well-formed {name} report: {_cause(error)}."
            ) from error
    if cause := why_unread(document):
        raise UnknownShape(f"{document.origin} is {cause}")
    refusal = f"{document.origin} is no report of a known shape.{document.opening} Known: {', '.join(known)}."
    raise with_problems(UnknownShape(refusal), workspace)


def _cause(error: Exception) -> str:
    if isinstance(error, ValidationError):
        return explain(error)
    if isinstance(error, AttributeError | TypeError):
        return f"a field is of the wrong type ({error})"
    return f"it lacks {error}" if isinstance(error, KeyError) else str(error)


def _checked(report: Report) -> Report:
    """Importers pass text on as they find it. What the store could not hold is refused here."""
    columns = {name: map(attrgetter(name), report.findings) for name in _TEXT_FIELDS}
    texts = {name: [value for value in values if value is not None] for name, values in columns.items()}
    texts["name or version"] = [
        each for each in (report.tool, report.version, report.project) if each is not None
    ]
    texts["path"] = [*(report.scanned or ()), *(problem.unit for problem in report.problems)]
    for name, values in texts.items():
        try:
            "".join(values).encode()
        except (TypeError, UnicodeEncodeError):
            raise ValueError(f"some {name} is not text") from None
    for line, end_line, cwes in set(map(attrgetter("line", "end_line", "cwes"), report.findings)):
        if not all(0 <= (number or 0) < NUMBER_LIMIT for number in (line, end_line, *cwes)):
            raise ValueError("some line number or CWE is out of range")
    return report
