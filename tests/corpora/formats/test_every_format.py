import pytest

from tests.support.contracts import truth_of
from tests.support.damage import damaged
from tests.support.imports import saved, semgrep_report
from tests.support.samples import LABELS, REPORTS
from tests.support.suites import counts, run_cell
from vulnbench_dagster.core.errors import BadInput
from vulnbench_dagster.core.findings import Finding
from vulnbench_dagster.core.targets import Target
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.corpora.apps import apps_in
from vulnbench_dagster.corpora.labels import label_formats, read_labels
from vulnbench_dagster.scoring.base import Task
from vulnbench_dagster.scoring.families import families

FINDINGS = [
    Finding(file="a/x.py", line=20, cwes=(89,)),
    Finding(url="/find", method="GET", parameter="q", cwes=(89,)),
    Finding(file="src/Bank.sol", line=10, vuln_class="reentrancy"),
]


def kind_of(name):
    return name.partition(".")[0]


def test_every_format_has_a_sample():
    # These need repositories, and tests/pairs has their samples.
    of_pairs = {"pairs", "ossf-cve", "cwe-bench-java", "sast-bench"}
    assert set(map(kind_of, LABELS)) == set(label_formats()) - of_pairs


@pytest.mark.parametrize("name", LABELS)
def test_labels_are_recognised_by_their_content(tmp_path, name):
    assert truth_of(saved(tmp_path / name, LABELS[name])).kind == kind_of(name)


@pytest.mark.parametrize("name", LABELS)
def test_a_condition_runs_on_them(workspace, tmp_path, name):
    source = {
        "a/x.py": "\n" * 19 + "db.execute(query)\n",
        "a/z.py": "x = 1\n" * 4,
        "b/y.py": "print(1)\n",
        "src/Bank.sol": "contract Bank {\n" + "\n" * 8 + "function pay() public { to.call(data); }\n}\n",
    }
    for path, text in source.items():
        saved(tmp_path / "source" / path, text)
    target = Target(name="app", source=tmp_path / "source", ground_truth=saved(tmp_path / name, LABELS[name]))
    truth = read_labels(target)[1]
    result = run_cell(workspace, target, "B3", "mock", judge="mock" if truth.family == "audit" else None)
    tp, _, fn, _ = counts(result)
    assert (result.scorecard.status, tp + fn) == ("complete", sum(each.vulnerable for each in truth.labels))
    if truth.family != "audit":
        scans = {"B4": REPORTS["slither"], "B1": semgrep_report(("a/x.py", 20, 89))}
        condition = "B4" if truth.family == "contracts" else "B1"
        scan = saved(tmp_path / "scan.json", scans[condition])
        assert counts(run_cell(workspace, target, condition, knobs={"scan_in": str(scan)}))[0] == 1


@pytest.mark.parametrize("name", LABELS)
def test_damaged_labels_give_a_clear_error_or_labels_that_can_be_scored(tmp_path, name):
    refused = 0
    for text in damaged(LABELS[name], 150):
        path = saved(tmp_path / name, text)
        try:
            apps_in(Workspace(path.parent), path)
            truth = truth_of(path)
        except BadInput as error:
            assert name in str(error), text
            refused += 1
            continue
        assert truth.hash
        assert all(number < 2**31 for each in truth.labels for number in (*each.cwes, each.line or 0)), text
        if not (family := families()[truth.family]()).needs_judge:
            metrics = family.score(Task(truth, FINDINGS, family.policies[0])).metrics
            assert metrics["tp"] + metrics["fn"] == sum(each.vulnerable for each in truth.labels), text
    assert refused
