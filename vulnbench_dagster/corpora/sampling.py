"""Seeded samples that are stratified and nested."""

from collections import defaultdict

from vulnbench_dagster.core.evaluation import Evaluation
from vulnbench_dagster.core.fingerprint import fingerprint
from vulnbench_dagster.corpora.corpus import Corpus

_EVEN_FAMILY = "owasp"
Strata = dict[tuple[str, bool] | None, list[str]]
"""Files by their label's category, and whether it is real. Those with no label are under None."""


def strata_of(corpus: Corpus, seed: int) -> Strata:
    """Each in the order in which its files are drawn."""
    kinds: dict[str, set[tuple[str, bool]]] = defaultdict(set)
    for label in corpus.truth.labels:
        if path := corpus.placed.get(label.label_id):
            kinds[path].add((label.category or "", label.vulnerable))
    strata: Strata = {}
    for path in sorted(corpus.files, key=lambda path: _draw(seed, path)):
        strata.setdefault(min(kinds[path], default=None), []).append(path)
    return strata


def interleaved(strata: Strata, seed: int, *, evenly: bool = False) -> list[str]:
    """Every file, so ordered that each prefix holds the strata in proportion, or as many of each."""
    ranked = (
        (place if evenly else place / len(members), *_draw(seed, path))
        for members in strata.values()
        for place, path in enumerate(members)
    )
    return [path for _, _, path in sorted(ranked)]


def sample(corpus: Corpus, size: int, seed: int, *, evenly: bool = False) -> tuple[str, ...]:
    return tuple(sorted(interleaved(strata_of(corpus, seed), seed, evenly=evenly)[:size]))


def weighs_evenly(corpus: Corpus) -> bool:
    """Whether its strata weigh the same in its score. A small one then tells as much as a large one."""
    return corpus.truth.family == _EVEN_FAMILY


def is_uneven(evaluation: Evaluation, family: str) -> bool:
    """Whether its sample holds the strata out of proportion, so that its cases must be weighed."""
    is_allocated = bool(evaluation.variant_json.keys() & {"until_ci", "sample_evenly"})
    return evaluation.is_sample and is_allocated and family == _EVEN_FAMILY


def _draw(seed: int, path: str) -> tuple[str, str]:
    """By the file's own name first, so that the sample is the same from whichever folder it is taken."""
    return fingerprint(seed, path.rpartition("/")[2]), path
