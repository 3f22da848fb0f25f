"""`compare`, `combine` and `sweep`: questions about stored results. None makes a call."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from typing import Any

from vulnbench_dagster.api.arguments import checked
from vulnbench_dagster.api.base import Handle, Names, Place, path_of
from vulnbench_dagster.core.errors import BadInput
from vulnbench_dagster.gate.checks import Bar, lost_bugs_check, score_check
from vulnbench_dagster.plumbing.files import check_writable, write_json
from vulnbench_dagster.reports.comparison import Comparison, against
from vulnbench_dagster.reports.contenders import Contender
from vulnbench_dagster.reports.cutoffs import Dates
from vulnbench_dagster.reports.experiments import Trial, ensembles
from vulnbench_dagster.reports.figures import counted
from vulnbench_dagster.reports.selection import select


@dataclass(frozen=True)
class Compared:
    """Each of the other results against the baseline."""

    comparisons: list[Comparison]
    after: date | None = None
    """Only cases that became public after this day count."""

    @property
    def records(self) -> list[dict[str, Any]]:
        """The fields of `-o`."""
        return [each.record() | {"after": self.after and str(self.after)} for each in self.comparisons]

    @property
    def verdict(self) -> str:
        """Of the first comparison: `a_better`, `b_better` or `tie`."""
        return self.comparisons[0].verdict

    @property
    def contenders(self) -> list[Contender]:
        return [self.comparisons[0].a, *(each.b for each in self.comparisons)]

    @property
    def regressions(self) -> list[str]:
        """What `--fail-on-regression` fails on."""
        return [found for each in self.comparisons for found in _regressions(each)]

    def __repr__(self) -> str:
        return "\n".join(
            f"<{each.a.name} against {each.b.name}: {each.verdict}, {each.effect}>"
            for each in self.comparisons
        )


@dataclass(frozen=True)
class Trials:
    """Detectors that were never run, made from the findings of `sources`."""

    trials: list[Trial]
    sources: list[Contender]
    records: list[dict[str, Any]]
    """The fields of `-o`."""


@checked
def compare(
    self: Handle,
    a: str,
    b: str,
    *more: str,
    targets: Names = (),
    policy: str | None = None,
    after_cutoff: bool = False,
    after: date | None = None,
    output: Place | None = None,
) -> Compared:
    """Test whether B differs from A, on the cases that both finished."""
    chosen = _select(self, [a, b, *more], targets, policy, output)
    if after_cutoff or after:
        dates = Dates.of(self.folders)
        after = max(after or date.min, dates.last_cutoff(chosen) if after_cutoff else date.min)
        chosen = [dates.narrowed(each, after.__lt__) for each in chosen]
        if not all(each.scored for each in chosen):
            raise BadInput(f"They share no case that is known to have become public after {after}.")
    compared = Compared(against(chosen[0], chosen[1:]), after)
    for each in compared.comparisons:
        if not each.cases and not any(_regressions(each)):
            raise BadInput(f"{each.a.name} and {each.b.name} finished no case in common.")
    if path := path_of(output):
        write_json(path, compared.records if more else compared.records[0])
    return compared


@checked
def combine(
    self: Handle,
    a: str,
    b: str,
    *more: str,
    targets: Names = (),
    policy: str | None = None,
    output: Place | None = None,
) -> Trials:
    """Score the union, the intersection and each vote of stored results."""
    trials = ensembles(members := _select(self, [a, b, *more], targets, policy, output))
    return _written(Trials(trials, members, [trial.record() for trial in trials]), output)


@checked
def sweep(
    self: Handle, result: str, *, targets: Names = (), policy: str | None = None, output: Place | None = None
) -> Trials:
    """Score a stored result at each threshold of its findings' confidence."""
    from vulnbench_dagster.reports.sweep import sweep as by_threshold

    [contender] = chosen = _select(self, [result], targets, policy, output)
    trials = by_threshold(contender)
    records = [{"threshold": least} | trial.record() for least, trial in trials.items()]
    return _written(Trials(list(trials.values()), chosen, records), output)


def _select(
    handle: Handle, selectors: Names, targets: Names, policy: str | None, output: Place | None
) -> list[Contender]:
    check_writable(path_of(output))
    return select(handle.folders, selectors, targets, policy)


def _written(found: Trials, output: Place | None) -> Trials:
    if path := path_of(output):
        write_json(path, found.records)
    return found


def _regressions(each: Comparison) -> Iterator[str]:
    checks = (score_check(each, Bar.of(each.a)), lost_bugs_check(each))
    yield from (check.detail for check in checks if check.outcome == "failed")
    if lost := [target for target in each.b.failed_on if target not in each.a.failed_on]:
        yield f"{each.b.name} failed on {', '.join(lost)}"
    for rerun in each.b.reruns:
        yield f"The last run of {each.b.name} on {rerun.target} ended {rerun.status}"
    # These cases are no part of the test, so an outage would otherwise pass.
    is_by_choice = each.b.is_sample and not each.b.evaluation.is_imported and each.b.status == "complete"
    if not is_by_choice and (cases := each.left_out(0)):
        yield f"{each.b.name} did not finish {counted(cases, 'case')} that {each.a.name} did"
