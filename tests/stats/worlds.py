"""Simulated detectors whose true rates are known."""

import numpy as np

from vulnbench_dagster.stats.allocation import allocated, of_whole
from vulnbench_dagster.stats.items import Item
from vulnbench_dagster.stats.metrics import evaluate
from vulnbench_dagster.stats.stopping import FIRST_SIZE, next_size

# TP, FP, FN, TN of Semgrep in each category of BenchmarkJava.
SEMGREP = {
    "cmdi": (117, 109, 9, 16),
    "crypto": (130, 0, 0, 116),
    "hash": (89, 0, 40, 107),
    "ldapi": (26, 28, 1, 4),
    "pathtraver": (120, 106, 13, 29),
    "securecookie": (36, 0, 0, 31),
    "sqli": (253, 170, 19, 62),
    "trustbound": (43, 18, 40, 25),
    "weakrand": (218, 0, 0, 275),
    "xpathi": (14, 13, 1, 7),
    "xss": (202, 108, 44, 101),
}


def items_of(counts, category=None, cluster=None, safe_labels=True):
    endings = [("real", 1), ("safe" if safe_labels else "stray", 1), ("real", 0), ("safe", 0)]
    return [
        item
        for (kind, flag), n in zip(endings, counts, strict=True)
        for item in [Item(kind, (flag,), category, cluster)] * n
    ]


def bugs(both, only_a, only_b, neither):
    """Real bugs, by which of two sides found them."""
    counts = {(1, 1): both, (1, 0): only_a, (0, 1): only_b, (0, 0): neither}
    return [item for flags, n in counts.items() for item in [Item("real", flags)] * n]


def truth(metric, counts):
    return float(evaluate(metric, np.array(counts, dtype=float).reshape(-1, 4)))


def suite(random, share):
    """A share of a suite like BenchmarkJava, with new cases. Returns its items and their expected counts."""
    items, expected = [], []
    for category, (tp, fp, fn, tn) in SEMGREP.items():
        real, safe = round((tp + fn) * share), round((fp + tn) * share)
        tpr, fpr = tp / (tp + fn), fp / (fp + tn)
        hits, alarms = random.binomial([real, safe], [tpr, fpr])
        items += items_of((hits, alarms, real - hits, safe - alarms), category)
        expected.append((real * tpr, safe * fpr, real * (1 - tpr), safe * (1 - fpr)))
    return items, expected


def at_rates(tpr, fpr):
    """BenchmarkJava's counts for a detector that has these rates in every category."""
    sizes = {category: (tp + fn, fp + tn) for category, (tp, fp, fn, tn) in SEMGREP.items()}
    return {
        category: (tp := round(real * tpr), fp := round(safe * fpr), real - tp, safe - fp)
        for category, (real, safe) in sizes.items()
    }


def grown(random, world, wanted):
    """The size and the score of one sample that `--until-ci` grows over a detector's counts."""
    strata = [
        np.cumsum([0, *random.permutation([1] * hits + [0] * rest)])
        for tp, fp, fn, tn in world.values()
        for hits, rest in ((tp, fn), (fp, tn))
    ]
    available = [len(stratum) - 1 for stratum in strata]
    size, taken, flagged = FIRST_SIZE, [0] * len(strata), [0] * len(strata)
    while True:
        taken = allocated(size, taken, flagged, available)
        flagged = [int(stratum[count]) for stratum, count in zip(strata, taken, strict=True)]
        arrays = np.array([flagged, taken, available], dtype=float).reshape(3, -1, 2)
        score = of_whole(*arrays, ["owasp_score"])["owasp_score"]
        if (larger := next_size(size, score.margin, wanted, sum(available))) is None:
            return size, score
        size = larger


def drawn_cases(random, size):
    """Cases drawn one by one, so that the numbers of real and of safe ones vary too."""
    totals = np.sum(list(SEMGREP.values()), axis=0)
    return items_of(random.multinomial(size, totals / totals.sum())), totals


def app(random, bugs, recall, mean_strays, name=None):
    found = random.binomial(bugs, recall)
    counts = (found, random.poisson(mean_strays), bugs - found, 0)
    return items_of(counts, cluster=name, safe_labels=False)


def apps(random, count):
    """Apps that differ in size, and in how well the detector does: recall 0.3, half a stray a bug."""
    return [
        item
        for name, bugs in enumerate(random.integers(5, 50, count))
        for item in app(random, bugs, random.beta(3, 7), bugs * random.gamma(2, 0.25), str(name))
    ]
