"""Turns a tool's report into findings: one file a format, chosen by content."""

from pathlib import Path

from vulnbench_dagster.core.errors import BadInput
from vulnbench_dagster.core.files import read_text
from vulnbench_dagster.core.registry import discover
from vulnbench_dagster.importers.base import Document, Importer, Report


def importers() -> dict[str, type[Importer]]:
    return discover(__name__, Importer)


def read_report(path: Path) -> Report:
    return parse_report(Document(str(path), read_text(path)))


def parse_report(document: Document) -> Report:
    if not document.text.strip():
        raise BadInput(f"{document.origin} is empty. A tool that found nothing still writes a report.")
    for name, kind in importers().items():
        importer = kind()
        try:
            if importer.recognises(document):
                return importer.read(document)
        except (AttributeError, LookupError, TypeError, ValueError, OverflowError) as error:
            problem = f"it lacks {error}" if isinstance(error, KeyError) else str(error)
            raise BadInput(f"{document.origin} is not a well-formed {name} report: {problem}.") from error
    raise BadInput(f"{document.origin} is no report of a known shape. Known: {', '.join(importers())}.")
