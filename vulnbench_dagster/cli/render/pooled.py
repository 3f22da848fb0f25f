"""The table for a folder of reports on many apps: a row for each, and the counts pooled over all."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from vulnbench_dagster.cli.render.terminal import print_table, printable
from vulnbench_dagster.reports.stored import Stored, pooled_metrics
from vulnbench_dagster.reports.today import with_what_stands

_COUNTS = {"TP": "tp", "FP": "fp", "FN": "fn", "TN": "tn", "Other class": "findings_other_class"}
_RATIOS = {"Prec": "precision", "Recall": "recall", "F1": "f1", "F2": "f2", "FPR": "fpr"}
_NAMED_AT_MOST = 8
_COUNT = re.compile(r"\d+(?= \w+\(s\))")


def print_pooled(apps: Mapping[str, str | None], results: Sequence[Stored], *, plain: bool = False) -> None:
    """`apps` gives the target of each app that has labels."""
    groups = defaultdict(list)
    for result in with_what_stands(results):
        groups[result.evaluation.condition, result.scorecard.family].append(result)
    for (tool, _), shown in groups.items():
        scored = [result for result in shown if result.scorecard.status != "failed"]
        repeats = sorted({result.evaluation.repeat for result in scored})
        rows = [
            [
                each.evaluation.target,
                str(each.evaluation.repeat),
                each.scorecard.status + (f", rerun {each.rerun.status}" if each.rerun else ""),
                *_numbers(each.scorecard.metrics),
            ]
            for each in shown
        ]
        for repeat in repeats:
            pool = [result for result in scored if result.evaluation.repeat == repeat]
            status = "complete" if all(each.scorecard.status == "complete" for each in pool) else "incomplete"
            name = f"pooled, {len(pool)} of {len(apps)} apps"
            rows.append([name, str(repeat), status, *_numbers(pooled_metrics(pool))])
        numbers = ("Repeat", *_COUNTS, *_RATIOS)
        title = f"{tool}: policy {shown[0].scorecard.policy}"
        print_table(("App", "Repeat", "Status", *numbers[1:]), rows, title=title, right=numbers, plain=plain)
        covered = {result.evaluation.target for result in scored}
        if missing := [name for name, target in apps.items() if target not in covered]:
            more = ", ..." if len(missing) > _NAMED_AT_MOST else ""
            names = ", ".join(missing[:_NAMED_AT_MOST]) + more
            print(printable(f"Note: Left out of the pooled counts, for want of a result: {names}."))
        _print_notes(shown)


def _print_notes(results: Sequence[Stored]) -> None:
    """Notes that differ only in the count that they start with are added up."""
    targets: dict[str, dict[str, None]] = defaultdict(dict)
    totals: Counter[str] = Counter()
    for result in results:
        for note in result.scorecard.notes:
            count = _COUNT.match(note)
            words = note[count.end() :] if count else note
            targets[words][result.evaluation.target] = None
            totals[words] += int(count[0]) if count else 0
    for words, names in targets.items():
        where = ", ".join(names) if len(names) <= _NAMED_AT_MOST else f"{len(names)} apps"
        print(printable(f"Note ({where}): {totals[words] or ''}{words}"))


def _numbers(metrics: Mapping[str, Any]) -> list[str]:
    forms = dict.fromkeys(_COUNTS.values(), "d") | dict.fromkeys(_RATIOS.values(), ".3f")
    return ["-" if metrics.get(name) is None else format(metrics[name], form) for name, form in forms.items()]
