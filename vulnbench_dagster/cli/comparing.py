"""Carries out `vulnbench compare`, `combine` and `sweep`."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from vulnbench_dagster.cli.choosing import Choice
from vulnbench_dagster.cli.outputs import write_json
from vulnbench_dagster.cli.results_table import print_notes, print_rows
from vulnbench_dagster.cli.terminal import complain, printable
from vulnbench_dagster.core.errors import BadInput
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.plumbing.files import check_writable
from vulnbench_dagster.reports import figures
from vulnbench_dagster.reports.comparison import Comparison, against
from vulnbench_dagster.reports.contenders import Contender, shared_targets
from vulnbench_dagster.reports.experiments import Trial, ensembles
from vulnbench_dagster.reports.selection import select

_FLIPS_SHOWN = 5


def compare(selectors: Sequence[str], choice: Choice, fail_on_regression: bool) -> int:
    baseline, *others = chosen = _select(selectors, choice)
    comparisons = against(baseline, others)
    for each in comparisons:
        if not each.cases:
            raise BadInput(f"{each.a.name} and {each.b.name} were scored on no case in common.")
    records = [each.record() for each in comparisons]
    if choice.output:
        write_json(choice.output, records if len(records) > 1 else records[0])
    accounts = ("\n".join(_account(each, record)) for each, record in zip(comparisons, records, strict=True))
    print(printable("\n\n".join(accounts)))
    print_notes(_caveats(chosen))
    regressions = list(_regressions(comparisons)) if fail_on_regression else []
    for regression in regressions:
        complain(f"Regression: {regression}.")
    return 1 if regressions else 0


def _regressions(comparisons: Iterable[Comparison]) -> Iterator[str]:
    for each in comparisons:
        if each.verdict == "a_better":
            yield f"{each.b.name} scores significantly below {each.a.name}"
        if lost := [target for target in each.b.failed_on if target not in each.a.failed_on]:
            yield f"{each.b.name} failed on {', '.join(lost)}"


def combine(selectors: Sequence[str], choice: Choice) -> None:
    members = _select(selectors, choice)
    trials = ensembles(members)
    if choice.output:
        write_json(choice.output, [trial.record() for trial in trials])
    _print_trials(_place(members), trials, members, choice)


def sweep_confidence(selector: str, choice: Choice) -> None:
    from vulnbench_dagster.pipeline.sweep import sweep

    [contender] = chosen = _select([selector], choice)
    trials = sweep(contender)
    if choice.output:
        write_json(choice.output, [{"threshold": least} | trial.record() for least, trial in trials.items()])
    _print_trials(
        f"{contender.name} by confidence, on {_place(chosen)}", list(trials.values()), chosen, choice
    )


def _select(selectors: Sequence[str], choice: Choice) -> list[Contender]:
    check_writable(choice.output)
    return select(Workspace.current(), selectors, choice.target, choice.policy)


def _place(contenders: Sequence[Contender]) -> str:
    targets = shared_targets(contenders)
    where = targets[0] if len(targets) == 1 else f"{len(targets)} targets"
    return f"{where}, policy {contenders[0].scorecard.policy}"


def _print_trials(title: str, trials: Sequence[Trial], sources: Sequence[Contender], choice: Choice) -> None:
    print_rows(title, sources[0].scorecard.headline, [trial.row() for trial in trials], plain=choice.plain)
    print_notes(
        [*_caveats(sources), "The best row is picked on these same cases, so its score is optimistic."]
    )


def _caveats(contenders: Iterable[Contender]) -> Iterator[str]:
    for each in contenders:
        if each.caveats:
            yield f"{each.name}: {', '.join(each.caveats)}."
        if each.failed_on:
            yield f"{each.name}: failed runs on {', '.join(each.failed_on)} are left out."
        if repeats := each.repeats:
            yield f"{each.name}: the mean of {repeats.count} repeats. It flags a case when most of them do."


def _account(comparison: Comparison, record: dict[str, Any]) -> Iterator[str]:
    a, b = record["a"], record["b"]

    def chance(raw: str, corrected: str) -> str:
        after = f", with Holm's correction {figures.p_value(record[corrected])}"
        return figures.p_value(record[raw]) + after * (len(comparison.family) > 1)

    verdicts = {
        "a_better": f"{a} is better",
        "b_better": f"{b} is better",
        "tie": "no significant difference",
    }
    yield f"{a} (A) against {b} (B): {verdicts[record['verdict']]}"
    metric, change = figures.metric(record["metric"]), figures.change(comparison.difference)
    lines = {
        "Shared cases": f"{record['n_cases']:,} on {_place([comparison.a, comparison.b])}",
        metric: f"A {figures.ratio(record['score_a'])}, B {figures.ratio(record['score_b'])}",
        "B less A": f"{change}, {chance('difference_p_value', 'difference_p_holm')}",
        "Right alone": f"A {record['only_a_correct']}, B {record['only_b_correct']}; "
        f"exact McNemar {chance('p_value', 'p_holm')}",
        "False alarms": "B removed {false_alarms_removed} and added {false_alarms_added}".format_map(record),
        "Real bugs": "B lost {real_bugs_lost} and gained {real_bugs_gained}".format_map(record),
    }
    for side in "ab":
        if cases := [flip["label_id"] for flip in record["flipped"] if flip["correct"] == side]:
            rest = f" and {len(cases) - _FLIPS_SHOWN} more (-o lists all)" * (len(cases) > _FLIPS_SHOWN)
            lines[f"Only {side.upper()} right"] = ", ".join(cases[:_FLIPS_SHOWN]) + rest
    yield from (f"  {name:<14}{text}" for name, text in lines.items())
