"""What holds for any findings on any labels. The contract and audit families have tests of their own."""

import random
from collections import Counter
from dataclasses import replace

import pytest

from tests.support.contracts import case, truth_of, write_cases
from vulnbench_dagster.core.findings import Finding
from vulnbench_dagster.core.labels import GroundTruth, Label
from vulnbench_dagster.core.pairs import SIDES
from vulnbench_dagster.corpora.corpus import Corpus
from vulnbench_dagster.corpora.labels import label_formats
from vulnbench_dagster.scoring.base import Task
from vulnbench_dagster.scoring.families import families

# So few places and CWEs that findings keep contending for labels.
FILES = ("a/x.py", "a/y.py", "b/z.py")
CWES = (89, 564, 22)
WORLDS = 300
POLICIES = [(name, policy) for name in ("owasp", "located") for policy in families()[name].policies]


def label(dice, family, number):
    cwes = tuple(dice.sample(CWES, dice.randint(1, 2)))
    common = {"vulnerable": dice.random() < 0.7, "cwes": cwes, "category": f"kind{cwes[0]}"}
    if family == "owasp":
        return Label(label_id="xyz"[number], case_id="xyz"[number], **common)
    common |= {"label_id": str(number), "severity": dice.choice(["high", "low"])}
    if dice.random() < 0.2:
        return Label(url=dice.choice(["/a/{id}", "/a/1"]), parameter=dice.choice([None, "q"]), **common)
    return Label(file=dice.choice(FILES), line=dice.choice([None, 5, 10, 10, 20, 30]), **common)


def finding(dice):
    place = {
        "file": dice.choice(["", "/build/"]) + dice.choice(FILES),
        "line": dice.choice([None, 5, 10, 19]),
    }
    if dice.random() < 0.2:
        place = {"url": dice.choice(["/a/1", "/a/2", "/x.html"]), "parameter": dice.choice([None, "q"])}
    return Finding(
        cwes=tuple(dice.sample(CWES, dice.choice([0, 1, 1, 1, 2]))),
        severity=dice.choice([None, "high", "low"]),
        verdict=dice.choice(["candidate"] * 5 + ["not_supported"]),
        **place,
    )


def worlds(family):
    for seed in range(WORLDS):
        dice = random.Random(seed)
        labels = tuple(label(dice, family, n) for n in range(dice.randint(1, 3 if family == "owasp" else 9)))
        truth = GroundTruth(kind=family, family=family, labels=labels)
        yield dice, truth, [finding(dice) for _ in range(dice.randint(0, 14))]


def score(truth, findings, policy):
    return families()[truth.family]().score(Task(truth, findings, policy))


@pytest.mark.parametrize(("family", "policy"), [each for each in POLICIES if each[1] != "realvuln"])
def test_shuffling_findings_or_labels_changes_no_score(family, policy):
    def figures(scored):
        verdicts = Counter((match.label_id, match.outcome) for match in scored.matches)
        return scored.metrics, scored.by_category, scored.by_severity, verdicts

    for dice, truth, findings in worlds(family):
        labels = tuple(dice.sample(truth.labels, len(truth.labels)))
        other = GroundTruth(kind=family, family=family, labels=labels)
        shuffled = score(other, dice.sample(findings, len(findings)), policy)
        assert figures(shuffled) == figures(score(truth, findings, policy))


@pytest.mark.parametrize(("family", "policy"), POLICIES)
def test_tp_and_fn_are_the_labels_in_scope_and_matches_explain_every_count(family, policy):
    label_format = label_formats()["owasp" if family == "owasp" else "vuln-list"]()
    for dice, truth, findings in worlds(family):
        scope = dice.choice([None, dice.sample(FILES, 2)])
        narrowed = Corpus(None, label_format, truth, all_files=FILES).narrowed(scope)
        scored = score(narrowed, findings, policy)
        assert scored.metrics["tp"] + scored.metrics["fn"] == sum(each.vulnerable for each in narrowed.labels)
        outcomes = Counter(match.outcome for match in scored.matches)
        assert all(scored.metrics[name.lower()] == outcomes[name] for name in ("TP", "FP", "FN", "TN"))
        alarms = {index for index, each in enumerate(findings) if each.is_alarm}
        assert {match.finding_index for match in scored.matches} - {None} == alarms


NAMES = [
    (None, "api:anthropic:claude-opus-4-6"),
    ("semgrep", None),
    ("codeql", None),
    ("slither", None),
    ("snyk", "m"),
]


def scores_by_name(truth, findings):
    family = families()[truth.family]()
    for tool, model in NAMES:
        named = [replace(each, tool=tool) for each in findings]
        yield family.score(Task(truth, named, family.policy(None), model=model)).metrics


@pytest.mark.parametrize("family", ["owasp", "located"])
def test_a_name_moves_no_score(family):
    translated = (23, 35, 94, 916, 338)
    for dice, truth, findings in worlds(family):
        findings += [replace(finding(dice), cwes=(cwe,)) for cwe in translated]
        first, *others = scores_by_name(truth, findings)
        assert others == [first] * 4


def test_a_name_moves_no_score_on_contracts(tmp_path):
    truth, dice = truth_of(write_cases(tmp_path, case())), random.Random(1)
    for _ in range(WORLDS):
        findings = [
            Finding(
                file="src/Bank.sol",
                contract=dice.choice(["Bank", "Helper"]),
                function=dice.choice(["pay", "deposit"]),
                vuln_class=dice.choice([None, "reentrancy", "oracle"]),
                rule_id=dice.choice([None, "0-1-reentrancy-eth"]),
                severity=dice.choice(["high", "low", "info"]),
            )
            for _ in range(dice.randint(1, 4))
        ]
        first, *others = scores_by_name(truth, findings)
        assert others == [first] * 4


def test_a_name_moves_no_score_on_pairs():
    dice, files = random.Random(1), [f"cve@00000000/{side}/a.js" for side in SIDES]
    details = {"repository": "r", "derived": False, "also_at": []}
    place = {"case_id": "cve", "line": 20, "end_line": 20, "cwes": (22,), "details": details}
    labels = [Label(label_id=file, file=file, vulnerable=file == files[0], **place) for file in files]
    truth = GroundTruth(kind="pairs", family="pairs", labels=tuple(labels))
    found = set()
    for _ in range(WORLDS):
        findings = [
            Finding(file=dice.choice(files), line=dice.randint(1, 40), cwes=(dice.choice([22, 23, 35, 89]),))
            for _ in range(dice.randint(1, 4))
        ]
        first, *others = scores_by_name(truth, findings)
        assert others == [first] * 4
        found.add(first["youden_j"])
    assert found == {-1, 0, 1}
