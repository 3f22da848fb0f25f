"""The result of running the executable proof behind a label."""

from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Any, Literal

ProofStatus = Literal["proven", "failed", "not run"]


@dataclass(frozen=True, slots=True, kw_only=True)
class Proof:
    label_id: Annotated[str, "The label."]
    case_id: Annotated[str | None, "The benchmark case that holds it."]
    vulnerable: Annotated[bool, "False for a fixed twin, which is proven when the exploit fails on it."]
    status: Annotated[ProofStatus, "proven, failed or not run."]
    reason: Annotated[str, "What forge saw, or why it did not run."]
    claim_hash: Annotated[str, "Hash of the label and of the test that it names."]


@dataclass(frozen=True, kw_only=True)
class Verification:
    """One run of a target's proofs."""

    target: Annotated[str, "The code base and its ground truth."]
    label_hash: Annotated[str, "Version of the labels; joins labels and scorecards."]
    checkout_hash: Annotated[str, "Hash of the contracts, the proofs and the compiler settings."]
    tool_versions: Annotated[dict[str, Any], "Version of each program used."]
    verified_at: Annotated[datetime, "When the proofs ended, in UTC."]
    dagster_run_id: Annotated[str | None, "The Dagster run that ran them."]
