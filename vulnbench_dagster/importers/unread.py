"""Other outputs of the tools that have a reader. A refusal names the one to give in their place."""

from vulnbench_dagster.importers.base import Document

_BY_ROOT_TAG = {
    "html": "a web page. Have the tool write XML, JSON or SARIF.",
    "ReportDefinition": "a Fortify summary, which may leave issues out and gives them no CWE. Give the FPR.",
    "Scan": "a WebInspect export, which is not read. Give its findings as SARIF or CSV.",
    "testsuites": "a JUnit file, which has no field for a CWE or a line. Have the tool write its own report.",
}
_BY_KEYS = {
    ("vulns", "cursor"): "a Semgrep Supply Chain export. It is about dependencies, and labels are in source.",
    ("projectId", "xissues"): "a CxFlow summary, which merges results. Give Checkmarx's own XML or JSON.",
    ("njsscan_version",): "njsscan's own JSON, which is not read. Run it with --sarif.",
    ("reportType", "scanResults"): "a Checkmarx One report for people. Give `results show` as JSON or SARIF.",
}


def why_unread(document: Document) -> str | None:
    if document.json == {}:
        return "an empty object, which does not show that a scan ran. With Bearer, use --format jsonv2."
    if document.text.startswith(("Problem,Package,File,", '"Problem","Package","File",')):
        return "PMD's CSV, which does not show the files that failed. Use --format xml."
    causes = (cause for keys, cause in _BY_KEYS.items() if document.fields.keys() >= {*keys})
    return _BY_ROOT_TAG.get(document.root_tag or "") or next(causes, None)
