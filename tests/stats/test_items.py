from vulnbench_dagster.core.findings import Finding
from vulnbench_dagster.core.scorecard import Match
from vulnbench_dagster.stats.ensembles import vote
from vulnbench_dagster.stats.items import Run, line_up


def run(strays=(), **labels):
    matches = [Match(outcome=outcome, label_id=name, reason="") for name, outcome in labels.items()]
    matches += [Match(outcome="FP", finding_index=index, reason="") for index in range(len(strays))]
    return Run(matches, [Finding(file=file, line=line) for file, line in strays])


def flags(items):
    return [item.flags for item in items]


def test_only_shared_labels_are_lined_up():
    items = line_up([run(a="TP", b="FN", c="ignored")], [run(b="TP", c="ignored", d="TN")])
    assert [(item.label_id, item.kind, item.flags) for item in items] == [("b", "real", (0, 1))]


def test_strays_pair_one_to_one_when_near():
    items = line_up([run([("a.py", 5), ("a.py", 6), ("a.py", 90)])], [run([("a.py", 8), ("b.py", 5)])])
    assert flags(items) == [(1, 1), (1, 0), (1, 0), (0, 1)]


def test_repeats_of_a_side_are_averaged():
    repeats = [run([("a.py", 1)], a="TP", b="TP"), run(a="TP", b="FN")]
    assert flags(line_up(repeats, [run(a="FN", b="TP")])) == [(1, 0), (0.5, 1), (0.5, 0)]


def test_votes():
    items = line_up(
        [run([("a.py", 1)], a="TP", b="TP", c="FP")],
        [run([("a.py", 1)], a="TP", b="FN", c="TN")],
        [run(a="FN", b="FN", c="TN")],
    )
    assert flags(vote(items, 1)) == [(1,), (1,), (1,), (1,)]
    assert flags(vote(items, 2)) == [(1,), (0,), (0,), (1,)]
    assert flags(vote(items, 3)) == [(0,), (0,), (0,)]
