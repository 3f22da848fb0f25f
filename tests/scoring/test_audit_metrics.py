import json

from tests.support.needs import shared_data
from vulnbench_dagster.core.scorecard import Match
from vulnbench_dagster.scoring.audit_metrics import audit_metrics


def outcome(row):
    return (
        "FP" if row["is_fp"] else "TP" if row["is_match"] else "partial" if row["is_partial_match"] else "FN"
    )


def test_auditagent_s_published_results_give_its_published_figures():
    files = list(shared_data("auditagent/evaluated").glob("*_results.json"))
    rows = [row for file in files for row in json.loads(file.read_text(encoding="utf-8"))]
    metrics = audit_metrics(Match(outcome=outcome(row), reason="") for row in rows)
    counts = [metrics[name] for name in ("truths", "tp", "partial", "fp", "reported")]
    assert (len(files), counts) == (11, [188, 20, 3, 214, 237])
    shares = [
        metrics[name + kind] for kind in ("", "_with_partial") for name in ("precision", "recall", "f1")
    ]
    assert [round(100 * share, 1) for share in shares] == [8.4, 10.6, 9.4, 9.7, 12.2, 10.8]
