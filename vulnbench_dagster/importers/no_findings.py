"""A bare, empty list of findings. Many formats look like that when a tool finds nothing."""

from vulnbench_dagster.importers.base import UNNAMED, Document, Importer, Report

_LISTS = ("results", "findings", "vulnerabilities", "issues", "Issues")


class NoFindings(Importer):
    name = "no-findings"

    def recognises(self, document: Document) -> bool:
        # Any other key may say that the scan failed.
        said = {key: value for key, value in document.fields.items() if key not in ("version", "__comment__")}
        return document.json == [] or any(said == {key: []} for key in _LISTS)

    def read(self, document: Document) -> Report:
        return Report(tool=UNNAMED, is_anonymous=True, findings=[])
