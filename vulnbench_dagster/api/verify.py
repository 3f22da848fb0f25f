"""`verify`: runs the proofs behind labels."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass

from vulnbench_dagster.api.arguments import checked, context_of
from vulnbench_dagster.api.base import Handle, Names, Place, path_of
from vulnbench_dagster.core.errors import BadInput
from vulnbench_dagster.core.proofs import Proof
from vulnbench_dagster.corpora.labels import read_labels
from vulnbench_dagster.corpora.naming import describe_target
from vulnbench_dagster.corpora.proving import has_proofs
from vulnbench_dagster.corpora.targets import known_targets
from vulnbench_dagster.engine.context import Context
from vulnbench_dagster.engine.verify import why_unprovable
from vulnbench_dagster.plumbing.files import check_writable, write_json


@dataclass(frozen=True)
class Verified:
    proofs: dict[str, list[Proof]]
    """By target."""
    problems: list[str]

    @property
    def succeeded(self) -> bool:
        """A proof that cannot be run, for want of forge or an RPC address, is no failure."""
        return not self.problems and all(
            each.status != "failed" for found in self.proofs.values() for each in found
        )


@checked
def verify(
    self: Handle,
    *,
    targets: Names = (),
    ground_truth: Place | None = None,
    source: Place | None = None,
    only: Names = (),
    name: str | None = None,
    output: Place | None = None,
) -> Verified:
    """Run the Foundry proof behind each label, and store whether it is proven, failed or not run."""
    check_writable(path_of(output))
    context = context_of(self)
    if (labels := path_of(ground_truth)) and not targets:
        target = describe_target(self.folders, labels, name, source=path_of(source), only=tuple(only))
        context, targets = context.with_targets(target), [target.name]
    elif ground_truth or source or only or name:
        raise BadInput("Give either --target, or --ground-truth with --source, --only and --name.")
    for each in targets:
        if reason := why_unprovable(context, each):
            raise BadInput(reason)
    # Dagster is slow to import, and bad input needs none of it.
    from vulnbench_dagster.assets.keys import GROUND_TRUTH, PROOFS
    from vulnbench_dagster.launcher import run_targets

    runs = run_targets(context, [GROUND_TRUTH, PROOFS], {each: {} for each in targets or _provable(context)})
    proofs = {each: found for each, ran in runs.items() if (found := ran.of(Proof))}
    if path := path_of(output):
        write_json(
            path, [{"target": each, **asdict(proof)} for each, found in proofs.items() for proof in found]
        )
    return Verified(
        proofs, [f"{each}: {reason}" for each, ran in runs.items() for reason in set(ran.failures.values())]
    )


def _provable(context: Context) -> Iterator[str]:
    for name, target in known_targets(context.workspace).items():
        try:
            if not has_proofs(read_labels(target, context.workspace)[1].labels):
                continue
            reason = why_unprovable(context, name)
        except BadInput as error:
            reason = str(error)
        if reason:
            context.progress.say(f"Passed over {name}. {reason}")
        else:
            yield name
