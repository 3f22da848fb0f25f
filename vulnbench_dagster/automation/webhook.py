"""Posts what became of a release to a webhook."""

import os
from collections.abc import Sequence

import httpx2

from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.store.query import query

# Whoever has such an address can post to it, so it is kept like a key.
WEBHOOK = "VULNBENCH_WEBHOOK_URL"
_ENDINGS = {"done": "has been measured", "rejected": "failed its smoke test", "beaten": "lost its race"}
_RESULTS = """
    SELECT target, condition, status, coverage, headline, score, tp, fp, fn, tn, cost_usd, is_sample
    FROM leaderboard WHERE model = ?
    QUALIFY row_number() OVER (PARTITION BY target, condition ORDER BY is_sample, evaluated_at DESC) = 1
    ORDER BY target, condition
"""


def announce(workspace: Workspace, spec: str, stage: str, problems: Sequence[str]) -> list[str]:
    """Returns the lines to log. `text` is the field that chat services show."""
    results = query(workspace, _RESULTS, [spec]).records()
    complete = sum(row["status"] == "complete" and not row["is_sample"] for row in results)
    headline = f"{spec} {_ENDINGS[stage]}."
    scores = [
        f"{row['target']} {row['condition']}: {row['headline']} {row['score']:.3f}"
        for row in results
        if row["status"] == "complete" and row["score"] is not None and not row["is_sample"]
    ]
    text = "\n".join([f"{headline} Complete cells: {complete}.", *scores])
    summary = {"text": text, "model": spec, "stage": stage, "results": results, "problems": list(problems)}
    if url := os.environ.get(WEBHOOK):
        try:
            httpx2.post(url, json=summary, timeout=10).raise_for_status()
        except (httpx2.HTTPError, httpx2.InvalidURL) as error:
            cause = error.response.status_code if isinstance(error, httpx2.HTTPStatusError) else None
            return [text, f"The post to {WEBHOOK} failed: {cause or type(error).__name__}."]
    return [text]
