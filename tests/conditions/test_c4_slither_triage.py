from tests.support.contracts import CONTRACTS
from tests.support.needs import program
from tests.support.suites import counts, run_cell
from vulnbench_dagster.core.targets import Target


def test_real_slither_is_scored_alone_and_triaged_from_one_scan(workspace, provider):
    program("slither")
    target = Target(name="contracts", ground_truth=CONTRACTS, only=("case001", "case002"))

    def rejects_all_but_reentrancy(asked):
        verdict = "confirmed" if "reentrancy-eth" in asked.prompt else "not_supported"
        return {
            name: {"reason": "r", "verdict": verdict, "confidence": 1} for name in asked.schema["required"]
        }

    provider.script = rejects_all_but_reentrancy
    alone, triaged = run_cell(workspace, target, "B4"), run_cell(workspace, target, "C4", "local:one")
    assert (alone.scorecard.status, counts(alone)) == ("complete", (2, 0, 0, 2))
    assert (triaged.scorecard.status, counts(triaged)) == ("complete", (1, 0, 1, 2))
    assert alone.evaluation.trace["raw_output"] == triaged.evaluation.trace["raw_output"]
    assert {"slither", "forge", "solc"} <= alone.evaluation.tool_versions.keys()
