"""Shows what `compare`, `combine` and `sweep` found."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from vulnbench_dagster.api.compare import Compared, Trials
from vulnbench_dagster.cli.render.standings import print_notes, print_rows
from vulnbench_dagster.cli.render.terminal import printable
from vulnbench_dagster.reports import figures
from vulnbench_dagster.reports.comparison import FEWEST_FOR_A_TEST, Comparison
from vulnbench_dagster.reports.contenders import Contender, shared_targets

_FLIPS_SHOWN = 5


def print_comparisons(compared: Compared) -> None:
    print(printable("\n\n".join("\n".join(_account(each, each.record())) for each in compared.comparisons)))
    print_notes(_caveats(compared.contenders))


def print_trials(found: Trials, lead: str = "", *, plain: bool = False) -> None:
    rows = [trial.row() for trial in found.trials]
    print_rows(lead + _place(found.sources), found.sources[0].scorecard.headline, rows, plain=plain)
    print_notes(
        [*_caveats(found.sources), "The best row is picked on these same cases, so its score is optimistic."]
    )


def _place(contenders: Sequence[Contender]) -> str:
    targets = shared_targets(contenders)
    where = targets[0] if len(targets) == 1 else f"{len(targets)} targets"
    return f"{where}, policy {contenders[0].scorecard.policy}"


def _caveats(contenders: Iterable[Contender]) -> Iterator[str]:
    for each in contenders:
        if each.caveats:
            yield f"{each.name}: {', '.join(each.caveats)}."
        if each.failed_on:
            yield f"{each.name}: failed runs on {', '.join(each.failed_on)} are left out."
        for rerun in each.reruns:
            yield f"{each.name}: a later run on {rerun.target} ended {rerun.status}. {rerun.error}"
        if each.stale:
            yield f"{each.name}: {each.stale}"
        if each.elsewhere:
            yield f"{each.name}: left out for want of the other's result: {figures.listed(each.elsewhere)}."
        if repeats := each.repeats:
            yield f"{each.name}: the mean of {repeats.number} repeats. It flags a case when most of them do."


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
    these = f" on these {len(record['targets'])} targets" * (len(record["targets"]) > 1)
    yield f"{a} (A) against {b} (B): {verdicts[record['verdict']]}{these}"
    metric, change = figures.metric(record["metric"]), figures.change(comparison.difference)
    lines = {
        "Shared cases": f"{record['n_cases']:,} on {_place([comparison.a, comparison.b])}",
        "Left out": ", ".join(
            f"{figures.counted(cases, 'case')} that only {side.upper()} finished"
            for side in "ab"
            if (cases := record[f"only_{side}_finished"])
        ),
        metric: f"A {figures.ratio(record['score_a'])}, B {figures.ratio(record['score_b'])}",
        "B less A": f"{change}, {chance('difference_p_value', 'difference_p_holm')}",
        "In general": these and _in_general(comparison, record, verdicts),
        "Right alone": f"A {record['only_a_correct']}, B {record['only_b_correct']}; "
        f"exact McNemar {chance('p_value', 'p_holm')}",
        "False alarms": "B removed {false_alarms_removed} and added {false_alarms_added}".format_map(record),
        "Real bugs": "B lost {real_bugs_lost} and gained {real_bugs_gained}".format_map(record),
        "Cost": _costs(record),
    }
    for side in "ab":
        if cases := [flip["label_id"] for flip in record["flipped"] if flip["correct"] == side]:
            rest = f" and {len(cases) - _FLIPS_SHOWN} more (-o lists all)" * (len(cases) > _FLIPS_SHOWN)
            lines[f"Only {side.upper()} right"] = ", ".join(cases[:_FLIPS_SHOWN]) + rest
    yield from (f"  {name:<14}{text}" for name, text in lines.items() if text)


def _costs(record: dict[str, Any]) -> str:
    if not any(record[f"{what}_{side}"] for what in ("cost_usd", "tokens") for side in "ab"):
        return ""

    def of(side: str) -> str:
        cost, tokens = record[f"cost_usd_{side}"], record[f"tokens_{side}"]
        price = "unknown" if cost is None else figures.dollars(cost)
        return f"{side.upper()} {price}" + (f" ({tokens:,} tokens)" if tokens else "")

    is_uneven = any(record[f"only_{side}_finished"] for side in "ab")
    return f"{of('a')}, {of('b')}" + ", with the cases that are left out" * is_uneven


def _in_general(comparison: Comparison, record: dict[str, Any], verdicts: dict[str, str]) -> str:
    if not comparison.general_difference:
        return f"nothing can be said of other targets from fewer than {FEWEST_FOR_A_TEST}"
    change, chance = figures.change(comparison.general_difference), figures.p_value(record["general_p_holm"])
    return f"on targets like these, {verdicts[record['general_verdict']]}: {change}, {chance}"
