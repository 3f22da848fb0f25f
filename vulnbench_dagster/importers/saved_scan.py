"""A scan as `--scan-out` writes it and as the workspace keeps it."""

import json
from dataclasses import asdict

from pydantic import TypeAdapter

from vulnbench_dagster.importers.base import Document, Importer, Report

MARK = "vulnbench_scan"


class SavedScan(Importer):
    name = "vulnbench-scan"

    def recognises(self, document: Document) -> bool:
        return MARK in document.fields

    def read(self, document: Document) -> Report:
        return TypeAdapter(Report).validate_python(document.fields[MARK])


def saved_scan(report: Report) -> str:
    return json.dumps({MARK: asdict(report)})
