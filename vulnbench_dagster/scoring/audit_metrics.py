"""AuditAgent's arithmetic. It is done on matches, so that any set of projects can be pooled."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

from vulnbench_dagster.core.scorecard import Match
from vulnbench_dagster.scoring.metrics import ratio


def audit_metrics(matches: Iterable[Match]) -> dict[str, Any]:
    counts = Counter(match.outcome for match in matches)
    full, partial, fp, informational = counts["TP"], counts["partial"], counts["FP"], counts["ignored"]
    # A truth that could not be judged stays a truth: a failure must not raise recall.
    truths = full + partial + counts["FN"] + counts["unjudged"]
    findings = full + partial + fp + informational
    return {
        "tp": full,
        "fp": fp,
        "fn": truths - full,
        "tn": 0,
        "precision": ratio(full, findings),
        "recall": ratio(full, truths),
        "f1": ratio(2 * full, findings + truths),
        "f2": ratio(5 * full, findings + 4 * truths),
        "fpr": None,
        "youden_j": None,
        "mcc": None,
        "fp_per_tp": ratio(fp, full),
        "truths": truths,
        "reported": findings,
        "partial": partial,
        "informational": informational,
        "unjudged": counts["unjudged"],
        "precision_with_partial": ratio(full + partial, findings - informational),
        "recall_with_partial": ratio(full + partial, truths),
        "f1_with_partial": ratio(2 * (full + partial), findings - informational + truths),
    }
