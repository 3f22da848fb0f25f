"""Builds the record of an evaluation from how its work ended."""

from collections import Counter
from contextlib import suppress
from typing import Any

from vulnbench_dagster.core.errors import NotApplicable, VulnbenchError
from vulnbench_dagster.core.evaluation import Cell, Evaluation
from vulnbench_dagster.core.findings import Outcome
from vulnbench_dagster.core.fingerprint import fingerprint
from vulnbench_dagster.engine.context import Context
from vulnbench_dagster.engine.prepare import prepare
from vulnbench_dagster.engine.versions import RELEASE, condition_version
from vulnbench_dagster.plumbing.secrets import redact
from vulnbench_dagster.providers import find_model


def blank(context: Context, cell: Cell, repeat: int) -> Evaluation:
    """What is known of an evaluation before its work. It reads as failed until a result is filled in."""
    known: dict[str, Any] = {"variant_json": {}}
    with suppress(VulnbenchError):
        known["kind"] = context.condition(cell.condition).kind
        known["is_mock"] = bool(cell.model and find_model(context.workspace, cell.model).provider.is_mock)
        prepared = prepare(context, cell)
        known |= {
            "variant_json": prepared.scope.variant,
            "is_sample": prepared.scope.is_sample,
            "scope": prepared.scope.files if prepared.scope.is_sample else None,
            "source_hash": prepared.scope.source_hash,
            "prompt_version": condition_version(context.workspace, prepared.condition),
        }
    return Evaluation(
        target=cell.target,
        model=cell.model,
        condition=cell.condition,
        variant=fingerprint(known["variant_json"]),
        repeat=repeat,
        status="failed",
        dagster_run_id=context.run_id,
        tool_versions={"vulnbench": RELEASE},
        **known,
    )


def of_outcome(outcome: Outcome) -> dict[str, Any]:
    """The fields of an evaluation that follow from its units and findings."""
    bad = [unit for unit in outcome.units if unit.status != "ok"]
    total, refused = len(outcome.units), sum(unit.status == "refused" for unit in bad)
    fields = {
        "status": "incomplete" if bad else "complete",
        "coverage": 1 - len(bad) / total if total else None,
        "refusal_rate": refused / total if total else None,
        "n_units": total,
        "n_findings": sum(finding.is_alarm for finding in outcome.findings),
    }
    if bad:
        counts = ", ".join(
            f"{count} {status}" for status, count in Counter(u.status for u in bad).most_common()
        )
        rate = f" The refusal rate is {refused / total:.1%}." if refused else ""
        first = f"{bad[0].unit}: {bad[0].reason}"
        fields["error"] = f"{len(bad)} of {total} units are not ok ({counts}).{rate} {first}"
    return fields


def of_error(error: BaseException) -> dict[str, Any]:
    reason = str(error) if isinstance(error, VulnbenchError) else f"{type(error).__name__}: {error}"
    return {
        "status": "not_applicable" if isinstance(error, NotApplicable) else "failed",
        "error": redact(reason),
    }
