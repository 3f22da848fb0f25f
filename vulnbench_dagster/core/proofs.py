"""The result of running the executable proof behind a label."""

from dataclasses import dataclass
from typing import Annotated, Literal

ProofStatus = Literal["proven", "failed", "not run"]


@dataclass(frozen=True, slots=True, kw_only=True)
class Proof:
    label_id: Annotated[str, "The label."]
    case_id: Annotated[str | None, "The benchmark case that holds it."]
    vulnerable: Annotated[bool, "False for a fixed twin, which is proven when the exploit fails on it."]
    status: Annotated[ProofStatus, "proven, failed or not run."]
    reason: Annotated[str, "What forge saw, or why it did not run."]
