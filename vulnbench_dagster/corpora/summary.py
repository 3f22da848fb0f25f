"""A target's size and the marks on its labels, in a few words."""

from vulnbench_dagster.core.labels import GroundTruth
from vulnbench_dagster.corpora.corpus import Corpus


def summary(corpus: Corpus) -> str:
    labels = corpus.truth.labels
    real = sum(label.vulnerable for label in labels)
    marked = f" ({', '.join(found)})" if (found := marks(corpus.truth)) else ""
    return f"{len(corpus.files)} file(s); {real} vulnerable and {len(labels) - real} safe labels{marked}."


def marks(truth: GroundTruth) -> list[str]:
    return ["model-labelled"] * truth.model_labelled + ["partial"] * truth.partial
