"""The JSON of `-o` and `--findings-out`. Both are supersets of what llm-vulnbench writes."""

from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

from vulnbench_dagster.core.evaluation import Evaluation
from vulnbench_dagster.core.findings import Finding
from vulnbench_dagster.core.scorecard import Result

_OF_EVALUATION = (
    "target condition model coverage n_findings n_units n_calls input_tokens output_tokens cost_usd seconds "
    "model_seconds kind trace evaluation_id variant variant_json repeat is_mock is_sample refusal_rate"
)
_OF_SCORECARD = (
    "status error metrics by_category by_severity intervals scoring notes scorecard_id family policy headline"
)
_PROVENANCE = "dagster_run_id source_hash prompt_version ruleset_hash tool_versions model_identity generation"


def result_json(result: Result) -> dict[str, Any]:
    evaluation, scorecard = result.evaluation, result.scorecard
    provenance = picked(evaluation, _PROVENANCE) | picked(scorecard, "label_hash policy")
    provenance |= {
        "vulnbench_version": evaluation.tool_versions.get("vulnbench"),
        "timestamp_utc": evaluation.evaluated_at.isoformat(),
        "config": evaluation.variant_json,
    }
    return picked(evaluation, _OF_EVALUATION) | picked(scorecard, _OF_SCORECARD) | {"provenance": provenance}


def findings_json(evaluation: Evaluation, findings: Iterable[Finding]) -> list[dict[str, Any]]:
    """`extra` holds the finding whole, under the names of the `findings` relation."""
    return [
        picked(evaluation, "evaluation_id target model")
        | picked(finding, "confidence verdict rule_id message")
        | {
            "vuln_class": finding.cwe or 0,
            "location": {
                "kind": "endpoint" if finding.url else "source" if finding.file else "test_case",
                **picked(finding, "file line url method"),
                "column": None,
                "param": finding.parameter,
                "test_case": finding.case_id,
            },
            "source_condition": evaluation.condition,
            "evidence": finding.evidence or "",
            "counter_evidence": "",
            "remediation": "",
            "requires_human_review": finding.verdict == "candidate",
            "extra": asdict(finding),
        }
        for finding in findings
    ]


def picked(record: object, names: str) -> dict[str, Any]:
    return {name: getattr(record, name) for name in names.split()}
