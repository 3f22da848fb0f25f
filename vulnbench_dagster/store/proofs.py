"""Writes the results of proofs to the log, and reads them back. Targets on one checkout share them."""

from collections.abc import Sequence

from vulnbench_dagster.core.proofs import Proof, Verification
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.store import log
from vulnbench_dagster.store.loading import read_as
from vulnbench_dagster.store.relations.proofs import PROOFS
from vulnbench_dagster.store.rows import Rows


def save_proofs(workspace: Workspace, verification: Verification, proofs: Sequence[Proof]) -> None:
    log.append(workspace, "proofs", verification.checkout_hash, [Rows(PROOFS, proofs, vars(verification))])


def load_proofs(workspace: Workspace, checkout_hash: str) -> list[Proof]:
    """Oldest first."""
    found = log.entries(workspace, "proofs", checkout_hash)
    return [proof for entry in found for proof in read_as(Proof, entry, PROOFS)]
