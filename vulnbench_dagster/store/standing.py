"""Which of the evaluations of one cell, variant and repeat stands for it."""

from collections.abc import Iterable

from vulnbench_dagster.core.evaluation import Evaluation


def standing(newest_first: Iterable[Evaluation]) -> Evaluation | None:
    """The newest, unless it is a rerun that went wrong.

    A failure hides no result, and an unfinished run hides no complete one of the same inputs.
    """
    best = None
    for each in newest_first:
        if best is None or (best.status == "failed" and each.has_result):
            best = each
        elif each.has_result and each.inputs_hash != best.inputs_hash:
            break
        elif each.status == "complete":
            best = each
        if best.status in ("complete", "not_applicable"):
            break
    return best
