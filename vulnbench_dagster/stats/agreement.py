"""How far a judge's yes and no agree with people's, with 95% intervals."""

from collections import defaultdict
from collections.abc import Hashable, Iterable

import numpy as np

from vulnbench_dagster.stats.intervals import FEWEST_CLUSTERS, Estimate
from vulnbench_dagster.stats.metrics import Array
from vulnbench_dagster.stats.resample import RESAMPLES, SEED

_PRIOR = 0.5  # Jeffreys': without it, a judge that made no mistake would have intervals of no width


def agreement_of(answers: Iterable[tuple[Hashable, bool, bool]]) -> dict[str, Estimate]:
    """Each answer is its cluster, what people said and what the judge said. Undefined figures are left out.

    An interval spans two: one that takes the answers as independent, and one that draws whole clusters.
    """
    by_cluster: dict[Hashable, Array] = defaultdict(lambda: np.zeros(4))
    for cluster, people, judge in answers:
        by_cluster[cluster][2 * people + judge] += 1
    clusters = np.array(sorted(map(tuple, by_cluster.values()))).reshape(-1, 4)
    counts, size, random = clusters.sum(axis=0), len(clusters), np.random.default_rng(SEED)
    draws = [_figures(random.dirichlet(counts + _PRIOR, RESAMPLES))]
    if size >= FEWEST_CLUSTERS:
        draws.append(_figures(random.multinomial(size, [1 / size] * size, RESAMPLES) @ clusters))
    found = {}
    for name, value in _figures(counts).items():
        if np.isfinite(value):
            ends = np.append([np.nanpercentile(each[name], [2.5, 97.5]) for each in draws], value)
            found[name] = Estimate(float(value), float(ends.min()), float(ends.max()))
    return found


def _figures(counts: Array) -> dict[str, Array]:
    both_no, false, missed, both_yes = counts.T
    yes, no = both_yes + missed, both_no + false
    with np.errstate(divide="ignore", invalid="ignore"):
        by_chance = (yes * (both_no + missed) + no * (both_yes + false)) / (yes + no)
        return {
            "agreement": (both_yes + both_no) / (yes + no),
            # Where people gave only one answer, kappa is 0 whatever the judge says.
            "kappa": np.where(yes * no > 0, 1 - (false + missed) / by_chance, np.nan),
            "missed_matches": missed / yes,
            "false_matches": false / no,
        }
