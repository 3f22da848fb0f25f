from dataclasses import replace

import pytest

from tests.support.needs import shared_data
from vulnbench_dagster.core.findings import Finding
from vulnbench_dagster.core.labels import GroundTruth, Label
from vulnbench_dagster.core.targets import Target
from vulnbench_dagster.corpora.labels import read_labels
from vulnbench_dagster.importers import read_report
from vulnbench_dagster.scoring.base import Task
from vulnbench_dagster.scoring.families.owasp import Owasp


def figures(metrics):
    return (*(metrics[name] for name in ("tp", "fn", "tn", "fp")), round(metrics["owasp_score"], 6))


@pytest.fixture(scope="module")
def java():
    return read_labels(Target(name="t", ground_truth=shared_data("owasp-java/expectedresults-1.2.csv")))[1]


@pytest.mark.parametrize(
    ("policy", "expected"),
    [
        ("related", (1248, 167, 773, 552, 0.439646)),
        ("official", (1248, 167, 773, 552, 0.439646)),
        ("strict", (1118, 297, 773, 552, 0.348737)),
    ],
)
def test_semgrep_on_benchmark_java(java, policy, expected):
    findings = read_report(shared_data("owasp-java/semgrep-1.190.json")).findings
    assert figures(Owasp().score(Task(java, findings, policy)).metrics) == expected


def test_alarms_of_other_classes_are_counted(java):
    findings = read_report(shared_data("owasp-java/semgrep-1.190.json")).findings
    noise = [Finding(case_id=label.case_id, cwes=(cwe,)) for label in java.labels for cwe in (352, 611, 918)]
    plain, noisy = (
        Owasp().score(Task(java, each, "related")).metrics for each in (findings, findings + noise)
    )
    assert noisy == plain | {"findings_other_class": plain["findings_other_class"] + 8220}


def test_naming_every_class_is_no_skill(java):
    cwes = tuple({label.cwes[0] for label in java.labels})
    listed = [
        Finding(case_id=label.case_id, line=9, cwes=(20, *cwes)) for label in java.labels if label.vulnerable
    ]
    repeated = [replace(each, cwes=(cwe,)) for each in listed for cwe in cwes]
    for findings in (listed, repeated):
        metrics = Owasp().score(Task(java, findings, "related")).metrics
        assert (metrics["tp"], metrics["owasp_score"]) == (0, 0)
        assert metrics["findings_other_class"] >= len(listed)


def test_flagging_everything_scores_zero(java):
    findings = [Finding(case_id=label.case_id, cwes=label.cwes) for label in java.labels]
    metrics = Owasp().score(Task(java, findings, "official")).metrics
    assert (round(metrics["f1"], 3), metrics["owasp_score"]) == (0.681, 0)


@pytest.mark.parametrize(
    ("finding", "expected", "is_flagged"),
    [
        (Finding(file="a\\T1.java", cwes=(89,)), 89, True),
        (Finding(url="https://app/sqli-00/T1.html?T2=1", cwes=(89,)), 89, True),
        (Finding(url="https://app/other?next=/T1", cwes=(89,)), 89, False),
        (Finding(file="T10.java", cwes=(89,)), 89, False),
        (Finding(file="T1.java", cwes=(20, 89)), 89, False),
        (Finding(file="T1.java"), 89, False),
        (Finding(file="T1.java", cwes=(89,), verdict="not_supported"), 89, False),
        (Finding(file="T1.java", cwes=(89,)), 564, True),
        (Finding(file="T1.java", cwes=(338,), tool="semgrep"), 330, True),
        (Finding(file="T1.java", cwes=(338,)), 330, False),
        (Finding(file="T1.java", cwes=(327,), tool="codeql"), 328, True),
        (Finding(file="T1.java", cwes=(916,), tool="snykcode"), 328, True),
        (Finding(file="T1.java", cwes=(327,), tool="bearer"), 328, True),
        (Finding(file="T1.java", cwes=(327,), tool="bearer"), 327, False),
        (Finding(file="T1.java", cwes=(326,), tool="bearer"), 327, True),
        (Finding(file="T1.java", cwes=(338,), tool="opengrep-oss"), 330, True),
        (Finding(file="T1.java", cwes=(73,), tool="veracode"), 22, True),
        (Finding(file="T1.java", cwes=(327,), tool="hcl-appscan"), 328, True),
        (Finding(file="T1.java", cwes=(23,), tool="findbugs"), 22, True),
        (Finding(file="T1.java", cwes=(89,), tool="spotbugs", vuln_class="style"), 89, False),
        (Finding(file="T1.java", cwes=(77,), tool="checkmarx"), 78, True),
        (Finding(file="T1.java", cwes=(79,), tool="checkmarx", rule_id="Stored_XSS"), 79, False),
        (Finding(file="T1.java", cwes=(77,), tool="fortify", rule_id="Command Injection"), 78, True),
        (Finding(file="T1.java", tool="contrast", rule_id="crypto-bad-mac"), 328, True),
    ],
)
def test_what_flags_a_case(finding, expected, is_flagged):
    label = Label(label_id="T1", case_id="T1", category="c", cwes=(expected,))
    truth = GroundTruth(kind="owasp", family="owasp", labels=(label,))
    metrics = Owasp().score(Task(truth, [finding], "official")).metrics
    assert (metrics["tp"], metrics["fpr"], metrics["owasp_score"]) == (is_flagged, None, None)
