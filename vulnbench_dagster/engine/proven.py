"""What a scorecard says of the proofs behind its labels."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

from vulnbench_dagster.core.labels import Label
from vulnbench_dagster.core.proofs import ProofStatus
from vulnbench_dagster.corpora.proving import checkout_hash, claim_hash, has_proofs, proof_root
from vulnbench_dagster.engine.context import Context
from vulnbench_dagster.scoring.base import Scored
from vulnbench_dagster.store.proofs import load_proofs


def proof_statuses(context: Context, target: str) -> dict[str, ProofStatus]:
    """The newest result of each label's proof on this very code. A proof that did not run undoes none."""
    corpus = context.corpus(target)
    if not (root := proof_root(corpus)):
        return {}
    stored = load_proofs(context.workspace, checkout_hash(root))
    newest = {proof.claim_hash: proof.status for proof in stored if proof.status != "not run"}
    return {
        label.label_id: status for label in corpus.truth.labels if (status := newest.get(claim_hash(label)))
    }


def with_proofs(scored: Scored, labels: Sequence[Label], statuses: Mapping[str, ProofStatus]) -> Scored:
    if not has_proofs(labels):
        return scored
    counts = Counter(statuses.get(label.label_id, "not run") for label in labels)
    note = f"Labels proven: {counts['proven']} of {len(labels)}."
    if failed := [label.label_id for label in labels if statuses.get(label.label_id) == "failed"]:
        note += f" The proof fails for {', '.join(failed)}, so these scores may be wrong."
    elif not counts["proven"]:
        note += " `vulnbench verify` runs their proofs."
    metrics = {"labels": len(labels), "labels_proven": counts["proven"], "proofs_failed": counts["failed"]}
    return replace(scored, metrics=scored.metrics | metrics, notes=[*scored.notes, note])
