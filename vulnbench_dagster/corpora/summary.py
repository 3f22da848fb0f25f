"""A target's size and the marks on its labels, in a few words."""

from vulnbench_dagster.core.labels import GroundTruth
from vulnbench_dagster.corpora.corpus import Corpus


def summary(corpus: Corpus) -> str:
    labels = corpus.truth.labels
    real = sum(label.vulnerable for label in labels)
    marked = f" ({', '.join(found)})" if (found := marks(corpus.truth)) else ""
    text = f"{len(corpus.files)} file(s); {real} vulnerable and {len(labels) - real} safe labels{marked}."
    outside = len(labels) - len(corpus.narrowed(corpus.files).labels) if corpus.root else 0
    return f"{text} {outside} of the labels lie outside these files." if outside else text


def marks(truth: GroundTruth) -> list[str]:
    return ["model-labelled"] * truth.model_labelled + ["partial"] * truth.partial
