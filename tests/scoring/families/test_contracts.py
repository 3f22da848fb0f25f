import json
import random
from dataclasses import replace

import pytest

from tests.support.contracts import CONTRACTS, case, counts, score, truth_of, write_cases
from tests.support.needs import shared_data
from vulnbench_dagster.core.errors import BadInput
from vulnbench_dagster.core.findings import Finding
from vulnbench_dagster.importers import read_report
from vulnbench_dagster.scoring.base import Task
from vulnbench_dagster.scoring.families.contracts import Contracts

HIT = Finding(file="src/Bank.sol", line=12, contract="Bank", function="pay", vuln_class="reentrancy")
FOUND, WRONG, UNSEEN = (1, 0, 0), (0, 1, 1), (0, 0, 1)


@pytest.fixture
def bank(tmp_path):
    return truth_of(write_cases(tmp_path, case()))


@pytest.fixture
def smartbugs(tmp_path):
    def entry(path, *bugs):
        return {"path": path, "vulnerabilities": [{"lines": lines, "category": name} for lines, name in bugs]}

    entries = [
        entry("dataset/a/x.sol", ([20], "unchecked_low_level_calls"), ([28], "unchecked_low_level_calls")),
        entry("dataset/b/x.sol", ([40, 41], "time_manipulation")),
    ]
    (tmp_path / "vulnerabilities.json").write_text(json.dumps(entries))
    return truth_of(tmp_path)


@pytest.mark.parametrize("policy", Contracts.policies)
@pytest.mark.parametrize(
    ("report", "cases", "expected", "fp_per_case"),
    [
        ("example-findings.json", (), (4, 1, 0), 0.25),
        ("example-findings.json", ("case002", "case003"), (2, 0, 0), 0),
        ("slither-0.11.6.json", ("case001", "case002", "case003"), (1, 6, 2), 2.0),
    ],
)
def test_published_figures(report, cases, expected, fp_per_case, policy):
    data = shared_data("litmus")
    scored = score(
        truth_of(data / "bench", *cases), read_report(shared_data(f"litmus/{report}")).findings, policy
    )
    assert (counts(scored), scored.metrics["fp_per_case"]) == (expected, fp_per_case)
    assert scored.metrics["fp_per_tp"] == expected[1] / expected[0]
    assert scored.metrics["fpr"] is None


@pytest.mark.parametrize(
    ("changes", "exact", "litmus"),
    [
        ({}, FOUND, FOUND),
        ({"contract": "BANK", "function": "Pay", "vuln_class": "Temporal"}, FOUND, FOUND),
        ({"function": "Bank.pay(uint256)", "vuln_class": "Read only reentrancy"}, FOUND, WRONG),
        ({"file": "C:\\build\\src\\Bank.sol", "contract": None, "function": None}, FOUND, FOUND),
        ({"file": None, "line": None}, FOUND, FOUND),
        ({"file": None, "line": None, "function": None, "vuln_class": None}, WRONG, FOUND),
        ({"vuln_class": None, "cwes": (841,)}, WRONG, FOUND),
        ({"function": None, "line": 1, "end_line": 500}, WRONG, FOUND),
        ({"vuln_class": "reentrancy, oracle, dos"}, WRONG, WRONG),
        ({"function": "deposit"}, WRONG, WRONG),
        ({"contract": "SafeBank", "line": 40}, WRONG, WRONG),
        ({"case_id": "case001", "file": None, "contract": "Other"}, WRONG, WRONG),
        ({"file": "mocks/Bank.sol"}, UNSEEN, UNSEEN),
        ({"case_id": "case009"}, UNSEEN, UNSEEN),
        ({"verdict": "not_supported"}, UNSEEN, UNSEEN),
        ({"tool": "slither", "rule_id": "check", "severity": "low"}, UNSEEN, UNSEEN),
        ({"tool": "renamed", "rule_id": "check", "severity": "low"}, UNSEEN, FOUND),
        ({"tool": "slither", "contract": "Helper", "line": 40}, WRONG, UNSEEN),
        ({"tool": "slither", "vuln_class": None, "rule_id": "0-1-reentrancy-eth"}, FOUND, FOUND),
        ({"severity": "low"}, FOUND, FOUND),
    ],
)
def test_what_a_finding_earns(bank, changes, exact, litmus):
    finding = replace(HIT, **changes)
    assert [counts(score(bank, [finding], policy)) for policy in ("exact", "litmus")] == [exact, litmus]


def test_a_second_hit_costs_nothing_and_a_second_miss_does(bank):
    miss = replace(HIT, vuln_class="oracle")
    scored = score(bank, [HIT, miss, HIT, miss])
    assert (counts(scored), scored.metrics["duplicates"]) == ((1, 2, 0), 1)
    assert {name: each["fp"] for name, each in scored.by_category.items()} == {"oracle": 2, "reentrancy": 0}


def test_a_namesake_in_a_case_left_out_earns_nothing(tmp_path):
    bench = write_cases(tmp_path, case(scan_target="Bank.sol"), case("case002"))
    assert counts(score(truth_of(bench, "case001"), [HIT])) == UNSEEN
    assert counts(score(truth_of(bench, "case002"), [HIT])) == FOUND


def perfect(label):
    return Finding(
        file=label.file, contract=label.contract, function=label.function, vuln_class=label.category
    )


def test_twins_tell_a_detector_from_a_pattern():
    truth = truth_of(CONTRACTS)
    real = score(truth, [perfect(label) for label in truth.labels if label.vulnerable]).metrics
    both = score(truth, list(map(perfect, truth.labels))).metrics
    assert (real["f1"], real["tn"], real["twin_fpr"], real["youden_j"]) == (1, 8, 0, 1)
    assert (both["precision"], both["tn"], both["twin_fpr"], both["fp_per_case"]) == (0.5, 0, 1, 1)


def test_smartbugs_by_file_line_and_class(smartbugs):
    def slither(folder, line, check, severity="medium"):
        return Finding(
            file=f"/sb/dataset/{folder}/x.sol", line=line, vuln_class=check, severity=severity, rule_id=check
        )

    # The first finding is near both labels, and must give way to the second.
    findings = [slither("a", 24, "unchecked-send"), slither("a", 19, "unchecked-lowlevel")]
    assert counts(score(smartbugs, findings)) == (2, 0, 1)
    assert counts(score(smartbugs, [slither("b", 46, "timestamp", "low")])) == (1, 0, 2)
    assert counts(score(smartbugs, [slither("b", 47, "timestamp"), slither("a", 40, "timestamp")])) == (
        0,
        2,
        3,
    )
    assert counts(score(smartbugs, [slither("a", 1, "solc-version", "info")])) == (0, 0, 3)


def test_a_report_about_something_else_is_refused(tmp_path):
    truth = truth_of(write_cases(tmp_path, case(), case("case002", scan_target="src/Two.sol")), "case001")
    for findings in ([], [HIT], [Finding(case_id="case002")]):
        Contracts().check_report(Task(truth, findings, "exact"))
    for stranger in (Finding(file="app.py"), Finding(case_id="001", contract="Bank")):
        with pytest.raises(BadInput, match="None of the report's 1 findings"):
            Contracts().check_report(Task(truth, [stranger], "exact"))


def random_finding(rng, labels):
    label, other = rng.choice(labels), rng.choice(labels)
    return Finding(
        file=rng.choice([label.file, label.file, None, "elsewhere.sol"]),
        line=rng.choice([None, (label.line or 1) + rng.randint(-6, 6)]),
        case_id=rng.choice([None, None, label.case_id, other.case_id]),
        contract=rng.choice([label.contract, label.contract, other.contract, None]),
        function=rng.choice([label.function, other.function, None]),
        vuln_class=rng.choice([label.category, label.category, other.category, None]),
        severity=rng.choice(["high", "low"]),
        tool=rng.choice(["slither", None]),
        verdict=rng.choice(["candidate", "confirmed", "not_supported"]),
    )


def test_order_never_matters_and_every_label_and_alarm_is_accounted_for(tmp_path, smartbugs):
    overlapping = [
        {"contract": "Bank", "function": function, "lines": lines, "class": "dos"}
        for function, lines in [(None, None), ("pay", [10, 20]), (None, [18, 19]), ("close", [21, 30])]
    ]
    truths = [truth_of(CONTRACTS), truth_of(write_cases(tmp_path, case(ground_truth=overlapping))), smartbugs]
    rng = random.Random(3)
    for truth in truths * 40:
        findings = [random_finding(rng, truth.labels) for _ in range(rng.randint(0, 12))]
        first, second = score(truth, findings), score(truth, rng.sample(findings, len(findings)))
        assert replace(first, matches=[]) == replace(second, matches=[])
        assert (
            len({frozenset((m.label_id, m.outcome) for m in each.matches) for each in (first, second)}) == 1
        )
        for scored in (first, score(truth, findings, "litmus")):
            assert scored.metrics["tp"] + scored.metrics["fn"] == sum(
                label.vulnerable for label in truth.labels
            )
            explained = sorted(
                match.finding_index for match in scored.matches if match.finding_index is not None
            )
            assert explained == [index for index, finding in enumerate(findings) if finding.is_alarm]
