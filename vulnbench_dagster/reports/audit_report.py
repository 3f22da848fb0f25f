"""A detector's judged audits as a Markdown report."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

from vulnbench_dagster.plumbing.markdown import table, text
from vulnbench_dagster.reports import figures
from vulnbench_dagster.reports.judged import Judged, project_of
from vulnbench_dagster.reports.stored import Stored
from vulnbench_dagster.scoring.audit_metrics import audit_metrics
from vulnbench_dagster.store.loading import load_labels

_COUNTS = {
    "Truths": "truths",
    "Reported": "reported",
    "Full": "tp",
    "Partial": "partial",
    "Unjudged": "unjudged",
    "FP": "fp",
    "Info": "informational",
}
_RATIOS = {"Precision": "precision", "Recall": "recall", "F1": "f1"}
_RATIOS |= {f"{title} with partials": f"{name}_with_partial" for title, name in _RATIOS.items()}
_RULINGS = {"TP": "full", "partial": "partial", "FN": "missed", "unjudged": "unjudged"}
_GRAVEST_FIRST = ("critical", "high", "medium", "low", "info")


def audit_report(judged: Judged) -> str:
    numbers = (*_COUNTS, *_RATIOS)
    rows = [
        [project_of(each), each.scorecard.status.replace("_", " "), *_numbers(each.scorecard.metrics)]
        for each in judged.results
    ]
    if judged.scored:
        is_whole = all(each.scorecard.status == "complete" for each in judged.results)
        name = f"All {len(judged.scored)} with a score"
        rows.append([name, "complete" if is_whole else "incomplete", *_numbers(judged.metrics)])
    blocks = [
        f"# Audit findings of {text(judged.name)}",
        table(("Project", "Status", *numbers), rows, right=numbers),
        "\n".join(f"- {text(note)}" for note in _notes(judged)),
        *(_details(judged) if judged.scored else ()),
    ]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _details(judged: Judged) -> Iterator[str]:
    yield "## The judge"
    yield table(list(judged.judging), [list(judged.judging.values())])
    yield "## By severity of the true finding"
    yield _by_severity(judged)
    for result in judged.scored:
        yield f"## {text(project_of(result))}"
        yield from _project(result)


def _numbers(metrics: Mapping[str, Any]) -> list[str]:
    shares = (metrics.get(name) for name in _RATIOS.values())
    return [
        *(figures.count(metrics.get(name)) for name in _COUNTS.values()),
        *(figures.UNDEFINED if share is None else f"{share:.1%}" for share in shares),
    ]


def _notes(judged: Judged) -> Iterator[str]:
    projects = defaultdict(list)
    for each in judged.results:
        for note in filter(None, [each.scorecard.error, *each.scorecard.notes]):
            projects[note].append(project_of(each))
    for note, names in projects.items():
        yield note if len(names) == len(judged.results) else f"{', '.join(names)}: {note}"


def _by_severity(judged: Judged) -> str:
    truths = defaultdict(list)
    for match in (match for each in judged.scored for match in each.matches if match.label_id):
        truths[match.severity or "unknown"].append(match)
    columns = ("Truths", "Full", "Partial", "Unjudged", "Recall", "Recall with partials")
    rows = []
    for severity in dict.fromkeys([*(each for each in _GRAVEST_FIRST if each in truths), *sorted(truths)]):
        cells = dict(zip((*_COUNTS, *_RATIOS), _numbers(audit_metrics(truths[severity])), strict=True))
        rows.append([severity, *(cells[name] for name in columns)])
    return table(("Severity", *columns), rows, right=columns)


def _project(result: Stored) -> Iterator[str]:
    labels = load_labels(result.workspace, result.evaluation.target, result.scorecard.label_hash)
    titles = {label.label_id: label.title or "" for label in labels}
    findings = {index: each.title or each.message for index, each in enumerate(result.findings)}
    yield table(
        ("True finding", "Severity", "Ruling", "Reported as", "Why"),
        (
            [
                f"{match.label_id}: {titles.get(match.label_id, '')}",
                match.severity or "",
                _RULINGS[match.outcome],
                "" if match.finding_index is None else findings[match.finding_index],
                match.reason,
            ]
            for match in result.matches
            if match.label_id
        ),
    )
    unmatched = [
        [findings[match.finding_index], match.severity or ""]
        for match in result.matches
        if match.label_id is None and match.finding_index is not None
    ]
    if unmatched:
        yield table(("Reported, and in no audit finding", "Severity"), unmatched)
