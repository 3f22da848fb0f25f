from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from cyclopts import Parameter

from vulnbench_dagster.cli.flags import Output, keywords
from vulnbench_dagster.cli.render.terminal import (
    finish,
    print_table,
)


@Parameter(name="*")
@dataclass(kw_only=True)
class VerifyOptions:
    target: list[str] = field(default_factory=list)
    """Targets that the workspace knows; by default all whose labels have proofs."""
    ground_truth: Path | None = None
    """A Litmus checkout, its bench folder or one case, in place of --target."""
    source: Path | None = None
    """The checkout that holds the proofs, when the labels are kept elsewhere."""
    only: list[str] = field(default_factory=list)
    """The cases to take from labels that hold more."""
    name: str | None = None
    """Name for the target; by default that of the labels' folder."""
    output: Output = None
    """Write each label's result here, as JSON."""
    plain: bool = False
    """No colour and no progress bars."""


def command(*, options: VerifyOptions | None = None) -> int:
    """Run the Foundry proof behind each label, and store whether it is proven, failed or not run.

    Exits 1 when a proof fails. One that cannot be run, for want of forge or an RPC address, is no failure.
    """
    from vulnbench_dagster.cli.render.progress import opened

    options = options or VerifyOptions()
    with opened(options.plain) as workspace:
        verified = workspace.verify(**keywords(options))
    for target, proofs in verified.proofs.items():
        rows = ([proof.label_id, proof.status, proof.reason] for proof in proofs)
        print_table(("Label", "Proof", "Why"), rows, title=target, plain=options.plain)
        counts = Counter(proof.status for proof in proofs)
        print(f"{counts['proven']} proven, {counts['failed']} failed, {counts['not run']} not run\n")
    finish(problems=verified.problems)
    return 0 if verified.succeeded else 1
