from tests.support.audits import project
from tests.support.repositories import commit_files
from vulnbench_dagster.core.progress import Progress
from vulnbench_dagster.datasets.curate import curate, curated
from vulnbench_dagster.datasets.options import DatasetOptions


def test_each_dropped_project_has_its_reason_and_kept_ones_are_unchanged(tmp_path):
    live, dead = (str(tmp_path / "live"), "main"), (str(tmp_path / "dead"), "main")
    commit_files(tmp_path / "live", {"A.sol": ""})
    good = project("good", ["Critical", "low"], [live]) | {"contest_date": "2025-01-02", "mine": {"a": 1}}
    entries = [
        good,
        project("few", ["high"], [live]),
        project("mild", ["medium", "low"], [live]),
        project("gone", ["high", "low"], [dead]),
        project("no-code", ["high", "low"], []),
        project("half", ["high", "low"], [dead, live]),
        {"project_id": "broken"},
        7,
        good,
    ]
    decisions = curate(entries, DatasetOptions(min_vulnerabilities=2), Progress())
    reasons = [
        "2 findings, 1 high or critical",
        "1 findings, fewer than 2",
        "0 high or critical findings, fewer than 1",
        "no reachable repository: git failed",
        "no reachable repository: none is listed",
        f"without unreachable {dead[0]}",
        "invalid data: vulnerabilities: Field required",
        "invalid data",
        "the same id",
    ]
    for decision, reason in zip(decisions, reasons, strict=True):
        assert reason in decision.reason
    assert curated(decisions) == [good, project("half", ["high", "low"], [live])]
