"""Small Litmus cases, and a short way to score findings against any contract labels."""

import json

from vulnbench_dagster.core.targets import Target
from vulnbench_dagster.core.workspace import BUNDLED
from vulnbench_dagster.corpora.labels import read_labels
from vulnbench_dagster.scoring.base import Task
from vulnbench_dagster.scoring.families.contracts import Contracts

CONTRACTS = BUNDLED / "contracts"


def case(case_id="case001", **changes):
    bug = {
        "contract": "Bank",
        "function": "pay",
        "lines": [10, 20],
        "class": "reentrancy",
        "description": "x",
    }
    return {"id": case_id, "severity": "High", "scan_target": "src/Bank.sol", "ground_truth": [bug]} | changes


def write_cases(root, *cases):
    (root / "bench").mkdir(exist_ok=True)
    for number, each in enumerate(cases, 1):
        (root / "bench" / f"case{number:03}.json").write_text(json.dumps(each))
    return root / "bench"


def truth_of(path, *only):
    return read_labels(Target(name="t", ground_truth=path, only=only))[1]


def score(truth, findings, policy="exact"):
    return Contracts().score(Task(truth, findings, policy))


def counts(scored):
    return tuple(scored.metrics[name] for name in ("tp", "fp", "fn"))
