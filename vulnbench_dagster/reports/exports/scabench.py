"""ScaBench's findings file, as its baseline runner writes it: one for each project."""

from collections.abc import Mapping, Sequence
from typing import Any

from vulnbench_dagster.core.evaluation import Evaluation
from vulnbench_dagster.core.findings import Finding, Outcome
from vulnbench_dagster.core.fingerprint import fingerprint
from vulnbench_dagster.corpora.naming import name_from
from vulnbench_dagster.importers.base import WHOLE_RUN
from vulnbench_dagster.llm.session import total
from vulnbench_dagster.reports.exports import Exporter
from vulnbench_dagster.reports.exports.shelves import shelved
from vulnbench_dagster.store.loading import newest_scorecard


class ScaBenchExport(Exporter):
    name = "scabench"
    is_by_target = True

    def documents(self, runs: Sequence[tuple[Evaluation, Outcome]]) -> Mapping[str, object]:
        files = [
            (evaluation, _document(self._project(evaluation), evaluation, outcome))
            for evaluation, outcome in runs
        ]
        return shelved(
            (_detector(evaluation), f"baseline_{name_from(document['project'])}.json", document)
            for evaluation, document in files
        )

    def _project(self, evaluation: Evaluation) -> str:
        scorecard = newest_scorecard(self.workspace, evaluation.evaluation_id)
        return str((scorecard and scorecard.scoring.get("project")) or evaluation.target)


def _detector(evaluation: Evaluation) -> str:
    variant = evaluation.variant[:6] if evaluation.variant_json else None
    repeat = f"repeat {evaluation.repeat}" if evaluation.repeat > 1 else None
    return " ".join(filter(None, [evaluation.condition, evaluation.model, variant, repeat]))


def _document(project: str, evaluation: Evaluation, outcome: Outcome) -> dict[str, Any]:
    findings = [_finding(evaluation, finding) for finding in outcome.findings if finding.is_alarm]
    skipped = sum(unit.status != "ok" for unit in outcome.units)
    is_by_file = all(unit.unit != WHOLE_RUN for unit in outcome.units)
    tokens = {"input_tokens": evaluation.input_tokens, "output_tokens": evaluation.output_tokens}
    return {
        "project": project,
        "timestamp": evaluation.evaluated_at.isoformat(),
        "files_analyzed": len(outcome.units) - skipped if is_by_file else None,
        "files_skipped": skipped,
        "total_findings": len(findings),
        "findings": findings,
        "token_usage": tokens | {"total_tokens": total(tokens.values())},
    }


def _finding(evaluation: Evaluation, finding: Finding) -> dict[str, Any]:
    """`line`, `contract` and `function` are ours, so that reading the file back loses nothing."""
    code = ".".join(filter(None, [finding.contract, finding.function]))
    place = ", ".join(filter(None, [code, f"line {finding.line}" if finding.line else ""]))
    return {
        "title": finding.title or finding.rule_id or finding.message,
        "description": finding.message,
        "vulnerability_type": finding.vuln_class or (f"CWE-{finding.cwe}" if finding.cwe else "other"),
        "severity": finding.severity,
        "confidence": finding.confidence,
        "location": finding.location or place,
        "file": finding.file,
        "line": finding.line,
        "contract": finding.contract,
        "function": finding.function,
        "id": fingerprint(finding.file, finding.line, finding.title, finding.message),
        "reported_by_model": evaluation.model or finding.tool,
        "status": "proposed",
    }
