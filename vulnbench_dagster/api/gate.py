"""`gate`: a result against its baseline, for CI."""

from dataclasses import asdict, dataclass
from pathlib import Path

from pydantic import ValidationError

from vulnbench_dagster.api.arguments import checked
from vulnbench_dagster.api.base import Handle, Names, Place, path_of
from vulnbench_dagster.core.errors import BadInput, explain
from vulnbench_dagster.gate import writing
from vulnbench_dagster.gate.baseline_file import AgainstFile, Baseline
from vulnbench_dagster.gate.checks import Bar, Check, Limits, checks
from vulnbench_dagster.plumbing.files import check_writable, write_atomically, write_json
from vulnbench_dagster.reports.comparison import Comparison
from vulnbench_dagster.reports.selection import select


@dataclass(frozen=True)
class Gated:
    detector: str
    checks: list[Check]

    @property
    def passed(self) -> bool:
        return all(each.outcome != "failed" for each in self.checks)


@checked
def gate(
    self: Handle,
    result: str,
    *,
    baseline: Place | None = None,
    save: Place | None = None,
    targets: Names = (),
    policy: str | None = None,
    max_lost_bugs: int | None = None,
    max_new_false_alarms: int | None = None,
    max_cost: float | None = None,
    summary: Place | None = None,
    junit: Place | None = None,
    output: Place | None = None,
) -> Gated:
    """Check a stored result against a baseline: a file that `save` wrote, or another stored result.

    With both `baseline` and `save`, the file is written only when the gate passes.
    """
    if not (baseline or save):
        raise BadInput("Give --baseline FILE to check against, or --save FILE to write one.")
    try:
        limits = Limits(
            max_lost_bugs=max_lost_bugs, max_new_false_alarms=max_new_false_alarms, max_cost=max_cost
        )
    except ValidationError as error:
        raise BadInput(f"Bad value for --{explain(error).replace('_', '-')}.") from None
    for place in (save, summary, junit, output):
        check_writable(path_of(place))
    if baseline:
        comparison, bar = _against(self, result, baseline, targets, policy)
        if not comparison.cases:
            raise BadInput(f"{result} and its baseline were scored on no case in common.")
        contender, found = comparison.b, checks(comparison, bar, limits)
    else:
        [contender], found = select(self.folders, [result], targets, policy), []
        if contender.failed_on:
            raise BadInput(f"{result} failed on {', '.join(contender.failed_on)}, so it is no baseline.")
        if contender.stale:
            raise BadInput(f"{result} is stale, so it is no baseline. {contender.stale}")
    gated = Gated(contender.name, found)
    if gated.passed and (path := path_of(save)):
        write_atomically(path, Baseline.of(contender).text())
    for place, write in ((summary, writing.summary), (junit, writing.junit)):
        if path := path_of(place):
            write_atomically(path, write(gated.detector, gated.checks))
    if path := path_of(output):
        write_json(path, asdict(gated) | {"passed": gated.passed})
    return gated


def _against(
    handle: Handle, result: str, baseline: Place, targets: Names, policy: str | None
) -> tuple[Comparison, Bar]:
    path = Path(baseline).expanduser()
    if not (path.is_file() or path.suffix == ".json"):
        before, after = select(handle.folders, [str(baseline), result], targets, policy)
        # Chosen alone, it keeps the targets that the result lacks.
        [whole] = select(handle.folders, [str(baseline)], targets, before.scorecard.policy)
        return Comparison(before, after), Bar.of(whole)
    saved = Baseline.read(path)
    if policy not in (None, saved.policy):
        raise BadInput(f"{path} was scored under the policy {saved.policy}, not {policy}.")
    if strangers := [name for name in targets if name not in saved.targets]:
        raise BadInput(f"{path} holds no {strangers[0]}, only {', '.join(saved.targets)}.")
    saved.targets = {name: saved.targets[name] for name in targets or saved.targets}
    [after] = select(handle.folders, [result], list(saved.targets), saved.policy)
    return AgainstFile(after, after, baseline=saved), saved.bar
