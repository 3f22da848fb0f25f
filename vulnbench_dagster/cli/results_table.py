"""The comparison table that commands print."""

from collections.abc import Sequence

from vulnbench_dagster.cli.terminal import print_table, printable
from vulnbench_dagster.core.scorecard import Result

_NUMBERS = ("TP", "FP", "FN", "TN", "Prec", "Recall", "F1", "FPR", "Score", "Tokens", "USD")


def print_results(results: Sequence[Result], *, plain: bool = False) -> None:
    for target in dict.fromkeys(result.evaluation.target for result in results):
        shown = [result for result in results if result.evaluation.target == target]
        scorecard = shown[0].scorecard
        title = f"{target}: score is {scorecard.headline}, policy {scorecard.policy}"
        print_table(
            ("Cond", "Model", "Status", *_NUMBERS), map(_row, shown), title=title, right=_NUMBERS, plain=plain
        )
        for note in dict.fromkeys(note for result in shown for note in result.scorecard.notes):
            print(printable(f"Note: {note}"))


def _row(result: Result) -> list[str]:
    evaluation, scorecard = result.evaluation, result.scorecard
    counts = [scorecard.metrics.get(name) for name in ("tp", "fp", "fn", "tn")]
    ratios = [
        scorecard.metrics.get(name) for name in ("precision", "recall", "f1", "fpr", scorecard.headline)
    ]
    return [
        evaluation.condition,
        "mock (no real model)" if evaluation.is_mock else evaluation.model or "-",
        scorecard.status,
        *("-" if count is None else str(count) for count in counts),
        *("-" if ratio is None else f"{ratio:.3f}" for ratio in ratios),
        str((evaluation.input_tokens or 0) + (evaluation.output_tokens or 0)),
        "?" if evaluation.cost_usd is None else f"{evaluation.cost_usd:.2f}",
    ]
