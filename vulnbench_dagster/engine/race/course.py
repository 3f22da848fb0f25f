"""The files of a race, the sample that each round has of them, and who is left after it."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from vulnbench_dagster.core.findings import Finding
from vulnbench_dagster.core.scorecard import Match
from vulnbench_dagster.corpora.corpus import Corpus
from vulnbench_dagster.corpora.sampling import interleaved, strata_of, weighs_evenly
from vulnbench_dagster.stats.items import COUNTED
from vulnbench_dagster.stats.metrics import BY_CATEGORY, Array
from vulnbench_dagster.stats.racing import Look, shares_of, threshold

Sizes = Mapping[str, int]
"""For each target, the size of a `--sample` with the knob `sample_evenly`."""


@dataclass(frozen=True)
class Round:
    sizes: Sizes
    scores: dict[int, float]
    """Of each entrant that took part, by its number."""
    left: list[int]


class Course:
    def __init__(self, corpora: Mapping[str, Corpus], metric: str, seed: int) -> None:
        self.metric, self._corpora = metric, corpora
        files = [(target, path) for target, corpus in corpora.items() for path in corpus.files]
        self._rows = {file: row for row, file in enumerate(files)}
        self._strata = np.zeros(len(files), dtype=np.intp)
        self._drawn: dict[str, list[int]] = {}
        """Each target's rows, in the order of its samples."""
        self._fewest: dict[str, int] = {}
        groups: list[str] = []
        for target, corpus in corpora.items():
            strata = strata_of(corpus, seed)
            for kind, paths in strata.items():
                self._strata[[self._rows[target, path] for path in paths]] = len(groups)
                groups.append(str((target, kind and kind[0])) if metric == BY_CATEGORY else "")
            order = interleaved(strata, seed, evenly=weighs_evenly(corpus))
            self._drawn[target] = [self._rows[target, path] for path in order]
            self._fewest[target] = len(strata)  # a sample takes one file of each before a second of any
        self._available = np.bincount(self._strata).astype(float)
        self._categories = np.unique(groups, return_inverse=True)[1]

    @property
    def whole(self) -> Sizes:
        return {target: len(rows) for target, rows in self._drawn.items()}

    def schedule(self) -> list[Sizes]:
        every = [
            {name: max(self._fewest[name], math.ceil(share * size)) for name, size in self.whole.items()}
            for share in shares_of(len(self._rows))
        ]
        return [sizes for place, sizes in enumerate(every) if sizes not in every[:place]]

    def counts(
        self,
        target: str,
        matches: Iterable[Match],
        findings: Sequence[Finding],
        unfinished: Iterable[str] = (),
    ) -> Array:
        """TP, FP, FN and TN in each file of the course. NaN in one that gave no result."""
        counts, placed = np.zeros((len(self._rows), len(COUNTED))), self._corpora[target].placed
        for match in matches:
            file = placed.get(match.label_id or "")
            if not file and match.finding_index is not None:
                file = findings[match.finding_index].file
            if match.outcome in COUNTED and (row := self._rows.get((target, file or ""))) is not None:
                counts[row, COUNTED.index(match.outcome)] += 1
        counts[[self._rows[target, path] for path in unfinished if (target, path) in self._rows]] = np.nan
        return counts

    def rounds(self, entrants: int, examine: Callable[[int, Sizes], Array]) -> Iterator[Round]:
        """Until one is left, or those left have had every file. `examine` gives an entrant's `counts`."""
        left, schedule = list(range(entrants)), self.schedule()
        errors = threshold(entrants, len(schedule) - 1)
        for sizes in schedule:
            look = self.look(np.array([examine(each, sizes) for each in left]), sizes)
            scores = dict(zip(left, look.scores.tolist(), strict=True))
            left = [left[place] for place in (look.tied() if sizes == self.whole else look.unbeaten(errors))]
            yield Round(sizes, scores, left)
            if len(left) == 1:
                return

    def look(self, counts: Array, sizes: Sizes) -> Look:
        """A file whose call failed for one entrant counts for none: an outage is no miss."""
        rows = np.array([row for target, size in sizes.items() for row in self._drawn[target][:size]])
        rows = rows[~np.isnan(counts[:, rows]).any(axis=(0, 2))]
        return Look(self.metric, counts[:, rows], self._strata[rows], self._available, self._categories)
