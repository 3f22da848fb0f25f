from vulnbench_dagster.core.findings import Finding
from vulnbench_dagster.core.scorecard import Match
from vulnbench_dagster.stats.ensembles import flag_all, vote
from vulnbench_dagster.stats.items import Side, line_up


def side(strays=(), **labels):
    matches = [Match(outcome=outcome, label_id=name, reason="") for name, outcome in labels.items()]
    matches += [Match(outcome="FP", finding_index=index, reason="") for index in range(len(strays))]
    return Side(matches, [Finding(file=file, line=line) for file, line in strays])


def outcomes(items):
    return [item.outcomes for item in items]


def test_only_shared_labels_are_lined_up():
    items = line_up([side(a="TP", b="FN", c="ignored"), side(b="TP", c="ignored", d="TN")])
    assert [(item.label_id, item.outcomes) for item in items] == [("b", ("FN", "TP"))]


def test_strays_pair_one_to_one_when_near():
    items = line_up([side([("a.py", 5), ("a.py", 6), ("a.py", 90)]), side([("a.py", 8), ("b.py", 5)])])
    assert outcomes(items) == [("FP", "FP"), ("FP", None), ("FP", None), (None, "FP")]


def test_votes():
    items = line_up(
        [
            side([("a.py", 1)], a="TP", b="TP", c="FP"),
            side([("a.py", 1)], a="TP", b="FN", c="TN"),
            side(a="FN", b="FN", c="TN"),
        ]
    )
    assert outcomes(vote(items, 1)) == [("TP",), ("TP",), ("FP",), ("FP",)]
    assert outcomes(vote(items, 2)) == [("TP",), ("FN",), ("TN",), ("FP",)]
    assert outcomes(vote(items, 3)) == outcomes(flag_all(items, False)) == [("FN",), ("FN",), ("TN",)]
    assert outcomes(flag_all(items, True)) == [("TP",), ("TP",), ("FP",)]
