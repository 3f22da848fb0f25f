"""Seeded samples that are stratified and nested."""

from collections import defaultdict

from vulnbench_dagster.core.fingerprint import fingerprint
from vulnbench_dagster.corpora.corpus import Corpus


def sample_order(corpus: Corpus, seed: int) -> list[str]:
    """Every file, so ordered that each prefix holds each category and label in proportion."""
    kinds: dict[str, set[tuple[str, bool]]] = defaultdict(set)
    for label in corpus.truth.labels:
        if path := corpus.placed.get(label.label_id):
            kinds[path].add((label.category or "", label.vulnerable))
    strata: dict[tuple[str, bool] | None, list[tuple[str, str]]] = defaultdict(list)
    for path in corpus.files:
        # By the file's own name first, so that the sample is the same from whichever folder it is taken.
        strata[min(kinds[path], default=None)].append((fingerprint(seed, path.rpartition("/")[2]), path))
    ranked = (
        (place / len(members), draw, path)
        for members in strata.values()
        for place, (draw, path) in enumerate(sorted(members))
    )
    return [path for _, _, path in sorted(ranked)]


def sample(corpus: Corpus, size: int, seed: int) -> tuple[str, ...]:
    return tuple(sorted(sample_order(corpus, seed)[:size]))
