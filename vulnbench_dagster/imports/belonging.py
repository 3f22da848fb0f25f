"""Tells a report about another app from one that finds nothing in any labelled file."""

from collections.abc import Sequence
from posixpath import dirname

from vulnbench_dagster.core.errors import BadInput
from vulnbench_dagster.core.source import language_of
from vulnbench_dagster.corpora.corpus import Corpus
from vulnbench_dagster.importers.base import Report
from vulnbench_dagster.places.paths import normalise
from vulnbench_dagster.scoring.base import Family, Task


def check_belongs(corpus: Corpus, family: Family, report: Report, *, is_named: bool) -> None:
    """Raises `BadInput` where nothing speaks for the report being about this app."""
    scanned = report.scanned or ()
    files = corpus.all_files or (scanned if holds_labelled_files(corpus, scanned) else ())
    try:
        family.check_report(Task(corpus.truth, report.findings, family.policies[0], files))
    except BadInput:
        paths = {normalise(each.file) for each in report.findings if each.file}
        if not all(each.file for each in report.findings) or not _may_belong(corpus, paths, is_named):
            raise


def holds_labelled_files(corpus: Corpus, files: Sequence[str]) -> bool:
    try:
        return bool(corpus.label_format.place(corpus.truth, files))
    except BadInput:  # two files for one case, as with a copy in a build folder
        return True


def _may_belong(corpus: Corpus, paths: set[str], is_named: bool) -> bool:
    code = [path for path in paths if language_of(path)]
    if not code:  # such as a Dockerfile, which any app may have
        return True
    labelled = {normalise(label.file) for label in corpus.truth.labels if label.file}
    if corpus.all_files or not labelled:
        return False
    languages = set(map(language_of, labelled))
    folders = {"", *map(dirname, labelled)}
    return is_named or any(language_of(path) in languages and dirname(path) in folders for path in code)
