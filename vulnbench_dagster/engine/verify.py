"""Runs the proofs behind a target's labels, and stores what they show."""

from contextlib import suppress

from vulnbench_dagster.core.errors import BadInput, NotApplicable
from vulnbench_dagster.core.evaluation import now
from vulnbench_dagster.core.proofs import Proof, Verification
from vulnbench_dagster.corpora.proving import checkout_hash, has_proofs, proof_root, prove
from vulnbench_dagster.engine.context import Context
from vulnbench_dagster.engine.rescore import rescore
from vulnbench_dagster.scanners.foundry import toolchain_versions
from vulnbench_dagster.store.loading import current_results
from vulnbench_dagster.store.proofs import save_proofs


def why_unprovable(context: Context, target: str) -> str | None:
    corpus = context.corpus(target)
    if not has_proofs(corpus.truth.labels):
        return f"No label of {target} names a proof."
    if not proof_root(corpus):
        return f"None of the proofs that the labels of {target} name is there. --source names their checkout."
    return None


def verify(context: Context, target: str) -> list[Proof]:
    corpus = context.corpus(target)
    if not (root := proof_root(corpus)):
        raise NotApplicable(why_unprovable(context, target))
    code = checkout_hash(root)
    context.progress.say(f"{target} · proofs")
    proofs = prove(corpus.truth.labels, root)
    verification = Verification(
        target=target,
        label_hash=corpus.truth.hash,
        checkout_hash=code,
        tool_versions=toolchain_versions(),
        verified_at=now(),
        dagster_run_id=context.run_id,
    )
    save_proofs(context.workspace, verification, proofs)
    _renew_scorecards(context)
    return proofs


def _renew_scorecards(context: Context) -> None:
    """Of any target, since several may share a checkout. Changed labels are left to `rescore`."""
    for result in current_results(context.workspace):
        with suppress(BadInput):  # a target that is gone
            if (
                "labels_proven" in result.scorecard.metrics
                and result.scorecard.label_hash == context.corpus(result.evaluation.target).truth.hash
            ):
                rescore(context, [result.evaluation])
