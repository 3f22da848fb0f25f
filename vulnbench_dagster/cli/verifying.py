"""Carries out `vulnbench verify`."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict

from vulnbench_dagster.cli.commands.verify import VerifyOptions
from vulnbench_dagster.cli.outputs import write_json
from vulnbench_dagster.cli.progress import showing_progress
from vulnbench_dagster.cli.scoring_runs import materialize
from vulnbench_dagster.cli.terminal import print_table, say
from vulnbench_dagster.core.errors import BadInput
from vulnbench_dagster.core.proofs import Proof
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.corpora.labels import read_labels
from vulnbench_dagster.corpora.naming import describe_target
from vulnbench_dagster.corpora.proving import has_proofs
from vulnbench_dagster.corpora.targets import known_targets
from vulnbench_dagster.pipeline.launch import Launch
from vulnbench_dagster.pipeline.verify import why_unprovable
from vulnbench_dagster.plumbing.files import check_writable


def verify_labels(options: VerifyOptions) -> int:
    check_writable(options.output)
    launch = Launch(Workspace.current())
    targets = _named(launch, options) or list(_provable(launch))
    # Dagster is slow to import, and bad input needs none of it.
    from vulnbench_dagster.assets.keys import GROUND_TRUTH, PROOFS

    with showing_progress(options.plain) as launch.progress:
        _, all_ran = materialize(launch, [GROUND_TRUTH, PROOFS], {target: {} for target in targets})
    rows = [{"target": name, **asdict(proof)} for name, proofs in launch.proofs.items() for proof in proofs]
    if options.output:
        write_json(options.output, rows)
    for target, proofs in launch.proofs.items():
        _show(target, proofs, options.plain)
    return 0 if all_ran and all(row["status"] != "failed" for row in rows) else 1


def _named(launch: Launch, options: VerifyOptions) -> list[str]:
    targets = options.target
    if options.ground_truth and not targets:
        given = {"source": options.source, "only": tuple(options.only)}
        target = describe_target(launch.workspace, options.ground_truth, options.name, **given)
        launch.targets[target.name] = target
        targets = [target.name]
    elif options.ground_truth or options.source or options.only or options.name:
        raise BadInput("Give either --target, or --ground-truth with --source, --only and --name.")
    for name in targets:
        if reason := why_unprovable(launch, name):
            raise BadInput(reason)
    return targets


def _provable(launch: Launch) -> Iterator[str]:
    for name, target in known_targets(launch.workspace).items():
        try:
            if not has_proofs(read_labels(target)[1].labels):
                continue
            reason = why_unprovable(launch, name)
        except BadInput as error:
            reason = str(error)
        if reason:
            say(f"Passed over {name}. {reason}")
        else:
            yield name


def _show(target: str, proofs: Sequence[Proof], plain: bool) -> None:
    rows = ([proof.label_id, proof.status, proof.reason] for proof in proofs)
    print_table(("Label", "Proof", "Why"), rows, title=target, plain=plain)
    counts = Counter(proof.status for proof in proofs)
    print(f"{counts['proven']} proven, {counts['failed']} failed, {counts['not run']} not run\n")
