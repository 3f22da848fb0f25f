"""AuditAgent's result files, one for each project, and a Markdown report on them."""

from collections.abc import Mapping, Sequence
from typing import Any

from vulnbench_dagster.core.errors import BadInput
from vulnbench_dagster.core.evaluation import Evaluation
from vulnbench_dagster.core.findings import Finding, Outcome
from vulnbench_dagster.core.scorecard import Match
from vulnbench_dagster.corpora.naming import name_from
from vulnbench_dagster.reports.audit_report import audit_report
from vulnbench_dagster.reports.exports import Exporter
from vulnbench_dagster.reports.exports.shelves import shelved
from vulnbench_dagster.reports.judged import judged_of, project_of
from vulnbench_dagster.reports.stored import Stored
from vulnbench_dagster.store.loading import newest_scorecard

_NONE = "N/A"


class AuditAgentExport(Exporter):
    name = "auditagent"
    is_by_target = True

    def documents(self, runs: Sequence[tuple[Evaluation, Outcome]]) -> Mapping[str, object]:
        results = [
            Stored(self.workspace, evaluation, scorecard)
            for evaluation in (*(evaluation for evaluation, _ in runs), *self.left_out)
            if (scorecard := newest_scorecard(self.workspace, evaluation.evaluation_id))
        ]
        judged = judged_of(results)
        if not any(each.scored for each in judged):
            raise BadInput("None of these evaluations has been judged against audit findings.")
        return shelved(
            (each.name, name, document)
            for each in judged
            for name, document in [
                *((f"{name_from(project_of(result))}_results.json", _rows(result)) for result in each.scored),
                ("REPORT.md", audit_report(each)),
            ]
        )


def _rows(result: Stored) -> list[dict[str, Any]]:
    """The truths, then the false positives. Informational findings are neither."""
    return [_row(match, result.findings) for match in result.matches if match.outcome != "ignored"]


def _row(match: Match, findings: list[Finding]) -> dict[str, Any]:
    finding = None if match.finding_index is None else findings[match.finding_index]
    # Counted as in the export for ScaBench, which leaves out the findings that a model rejected.
    place = sum(each.is_alarm for each in findings[: match.finding_index]) if finding else -1
    return {
        "is_match": match.outcome == "TP",
        "is_partial_match": match.outcome == "partial",
        "explanation": f"Unjudged, {match.reason}" if match.outcome == "unjudged" else match.reason,
        "severity_from_junior_auditor": _severity(finding.severity) if finding else _NONE,
        "severity_from_truth": _severity(match.severity) if match.label_id else _NONE,
        "index_of_finding_from_junior_auditor": place,
        "is_fp": match.outcome == "FP",
        "finding_description_from_junior_auditor": (finding.message or finding.title)
        if finding
        else "NOT FOUND",
    }


def _severity(word: str | None) -> str:
    return word.title() if word else _NONE
