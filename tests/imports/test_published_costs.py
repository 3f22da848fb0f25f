"""RealVuln's published costs, from its figures laid out as it lays them out: a failed run has no report."""

import csv
from collections import Counter
from pathlib import Path

from tests.support.imports import realvuln_labels, saved, semgrep_result
from vulnbench_dagster.core.settings import Settings
from vulnbench_dagster.engine.context import Context
from vulnbench_dagster.imports.baselines import published
from vulnbench_dagster.imports.storing import store_submission

COSTS = Path(__file__).with_name("cases") / "realvuln-costs.csv"


def bill(runs):
    return len(runs), round(sum(each.cost_usd for each in runs), 2)


def test_every_run_and_every_dollar_counts(workspace, tmp_path):
    saved(tmp_path / "ground-truth" / "shop" / "ground-truth.json", realvuln_labels())
    numbers = Counter()
    for row in csv.DictReader(COSTS.read_text().splitlines()[1:]):
        for cost in row["costs"].split():
            numbers[row["tool"]] += 1
            run = tmp_path / "scan-results" / "shop" / row["tool"] / f"run-{numbers[row['tool']]}.json"
            facts = {"model": row["model"], "exit_status": row["exit_status"], "cost_usd": float(cost)}
            saved(run.with_suffix(".metrics.json"), facts)
            if row["exit_status"] == "success":
                saved(run, {"results": [semgrep_result("a/x.py", 20, 89)]})
    context = Context(workspace, Settings())
    apps, submissions = published(context, "realvuln", tmp_path, (), ())
    runs = [each.facts for each in submissions]
    failed = [each for each in runs if each.failure]
    assert (bill(runs), bill(failed)) == ((1257, 237.14), (87 + 64, 9.40))
    assert sum("timeout" in each.failure for each in failed) == 64

    context = context.with_targets(*apps.values())
    for model, cost, failures in (("gpt-5.5", 66.45, 2), ("deepseek-v4-flash", 0.96, 4)):
        stored = [store_submission(context, each) for each in submissions if each.facts.model == model]
        assert bill(stored) == (78, cost)
        assert Counter(each.status for each in stored) == {"complete": 78 - failures, "failed": failures}
