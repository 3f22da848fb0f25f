from dataclasses import replace

import pytest

from tests.support.contracts import truth_of
from tests.support.needs import shared_data
from vulnbench_dagster.core.findings import Finding
from vulnbench_dagster.core.labels import GroundTruth, Label
from vulnbench_dagster.importers import read_report
from vulnbench_dagster.scoring.base import Task
from vulnbench_dagster.scoring.families.located import Located

BUG = Label(label_id="bug", file="a/x.py", line=20, end_line=22, cwes=(89,), category="sqli", severity="high")
ROUTE = Label(label_id="route", method="POST", url="/users/{id}", parameter="q", cwes=(89,))
HIT = Finding(file="a/x.py", line=20, cwes=(89,))
VISIT = Finding(url="http://shop/users/7?x=1", method="post", parameter="q", cwes=(89,))


def score(labels, findings, policy="strict"):
    return Located().score(Task(GroundTruth(kind="k", family="located", labels=labels), findings, policy))


def counts(*task):
    return tuple(score(*task).metrics[name] for name in ("tp", "fp", "fn", "tn"))


def test_semgrep_on_the_25_realvuln_apps_that_it_completed():
    reports = sorted(shared_data("realvuln/scan-results").glob("*/semgrep/results.json"))
    matches = []
    for report in reports:
        truth = truth_of(shared_data("realvuln/ground-truth") / report.parts[-3])
        matches += score(truth.labels, read_report(report).findings, "realvuln").matches
    pooled = Located.pooled(matches)
    assert [pooled[name] for name in ("tp", "fp", "fn", "tn")] == [118, 457, 538, 111]
    assert (len(reports), round(pooled["f2"], 3)) == (25, 0.184)


@pytest.mark.parametrize(
    ("changes", "strict", "related", "realvuln"),
    [
        ({"line": 10}, (1, 0), (1, 0), (1, 0)),
        ({"line": 32}, (1, 0), (1, 0), (1, 0)),
        ({"line": 9}, (0, 1), (0, 1), (0, 1)),
        ({"line": 33}, (0, 1), (0, 1), (0, 1)),
        ({"line": 1, "end_line": 999}, (0, 1), (0, 1), (0, 1)),
        ({"line": None}, (0, 1), (0, 1), (1, 0)),
        ({"file": "b/x.py"}, (0, 1), (0, 1), (0, 1)),
        ({"cwes": (564,)}, (0, 1), (1, 0), (0, 1)),
        ({"cwes": (74,)}, (0, 1), (0, 1), (0, 1)),
        ({"cwes": (79, 22, 89)}, (0, 1), (0, 1), (1, 2)),
        ({"cwes": ()}, (0, 1), (0, 1), (0, 0)),
        ({"verdict": "not_supported"}, (0, 0), (0, 0), (0, 0)),
    ],
)
def test_the_tp_and_fp_that_a_finding_earns(changes, strict, related, realvuln):
    earned = [counts([BUG], [replace(HIT, **changes)], policy)[:2] for policy in Located.policies]
    assert earned == [strict, related, realvuln]


@pytest.mark.parametrize(
    ("changes", "tp"),
    [
        ({}, 1),
        ({"url": "/orders/7"}, 0),
        ({"url": "/users/7/photo"}, 0),
        ({"method": "GET"}, 0),
        ({"parameter": "name"}, 0),
        ({"parameter": None}, 0),
    ],
)
def test_an_endpoint_needs_its_method_path_and_parameter(changes, tp):
    assert counts([ROUTE], [replace(VISIT, **changes)]) == (tp, 1 - tp, 1 - tp, 0)


def test_saying_it_twice_gains_nothing_and_costs_nothing():
    labels = [BUG, replace(BUG, label_id="next", line=25, end_line=25), ROUTE]
    findings = [HIT, HIT, VISIT, replace(VISIT, url="/users/8")]
    assert counts(labels, findings) == (2, 0, 1, 0)
    assert score(labels, findings).metrics["duplicates"] == 2


def test_only_the_peers_policy_depends_on_order():
    labels = [BUG, replace(BUG, label_id="next", line=40, end_line=40)]
    findings = [replace(HIT, line=31), HIT]
    assert [counts(labels, order)[0] for order in (findings, findings[::-1])] == [2, 2]
    assert [counts(labels, order, "realvuln")[0] for order in (findings, findings[::-1])] == [1, 2]


@pytest.mark.parametrize("policy", Located.policies)
def test_a_real_bug_goes_before_a_decoy(policy):
    labels = [replace(BUG, label_id="a decoy", vulnerable=False), replace(BUG, line=28, end_line=28)]
    assert counts(labels, [HIT], policy) == (1, 0, 0, 1)
    assert counts(labels, [HIT, replace(HIT, line=21)], policy) == (1, 1, 0, 0)


def test_another_accepted_place_and_one_that_counts_neither_way():
    labels = [
        replace(BUG, details={"also_at": [{"file": "b.py", "line": 5}]}),
        replace(BUG, label_id="unsettled", file="c.py", details={"non_scoring": True}),
    ]
    assert counts(labels, [replace(HIT, file="b.py", line=5), replace(HIT, file="c.py")]) == (1, 0, 0, 0)


def test_metrics_breakdowns_and_reasons():
    labels = [BUG, *(replace(BUG, label_id=file, file=file, severity="low") for file in ("b.py", "c.py"))]
    findings = [HIT, replace(HIT, cwes=(79,))]
    assert score(labels, findings).metrics["fpr"] is None  # no label marks safe code
    decoys = [replace(BUG, label_id=file, file=file, vulnerable=False) for file in ("d.py", "e.py", "f.py")]
    scored = score(labels + decoys, findings)
    expected = {"precision": 1 / 2, "recall": 1 / 3, "f1": 2 / 5, "f2": 5 / 14, "f3": 10 / 29, "fpr": 1 / 4}
    expected |= {"youden_j": 1 / 12, "mcc": 1 / 120**0.5, "fp_per_tp": 1}
    assert {name: scored.metrics[name] for name in expected} == pytest.approx(expected)
    assert {name: each["fp"] for name, each in scored.by_category.items()} == {"CWE-79": 1, "sqli": 0}
    assert {name: each["recall"] for name, each in scored.by_severity.items()} == {"high": 1, "low": 0}
    assert scored.matches[-1].reason == "is at bug, which does not accept CWE-79"


@pytest.mark.parametrize("policy", Located.policies)
def test_a_note_tells_flagged_decoys_from_the_other_false_alarms_in_fpr(policy):
    decoys = [replace(BUG, label_id=name, file=f"{name}.py", vulnerable=False) for name in "pqr"]
    on_decoy, strays = replace(HIT, file="p.py"), [replace(HIT, line=line) for line in (100, 200)]
    scored = score([BUG, *decoys], [HIT, on_decoy, *strays], policy)
    assert scored.metrics["fpr"] == 3 / 5
    assert scored.notes == [
        "1 of 3 safe decoy(s) are flagged. FPR also counts the 2 false alarm(s) that take no label."
    ]
    assert score([BUG, *decoys], [HIT, on_decoy], policy).notes == score([BUG], strays, policy).notes == []


def test_a_neighbouring_cwe_is_named_as_the_cause_of_both_errors():
    truth = GroundTruth(
        kind="k", family="located", labels=(Label(label_id="v", file="x.py", line=5, cwes=(22,)),)
    )
    scored = Located().score(Task(truth, [Finding(file="x.py", line=5, cwes=(23,))], "strict"))
    assert [(each.outcome, "neighbouring CWE-23" in each.reason) for each in scored.matches] == [
        ("FN", True),
        ("FP", True),
    ]
    assert scored.metrics["findings_other_class"] == 1
    assert any("`related` accepts those" in note for note in scored.notes)
