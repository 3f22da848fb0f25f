"""A target's size and the marks on its labels, in a few words."""

from collections import defaultdict

from vulnbench_dagster.core.labels import GroundTruth
from vulnbench_dagster.core.source import language_of
from vulnbench_dagster.corpora.corpus import Corpus
from vulnbench_dagster.corpora.own_code import IGNORED, INSTALLED, LIBRARY
from vulnbench_dagster.corpora.tree import is_wanted


def summary(corpus: Corpus) -> str:
    labels = corpus.truth.labels
    if corpus.sides:
        derived = sum(label.vulnerable and label.details["derived"] for label in labels)
        repositories = len({side.repository for side in corpus.sides})
        return f"{len(labels) // 2} pair(s) from {repositories} repositories; {derived} with derived labels."
    if not labels:
        return f"{len(corpus.files)} file(s) and no labels yet. Run detectors on it, then `vulnbench review`."
    real = sum(label.vulnerable for label in labels)
    marked = f" ({', '.join(found)})" if (found := marks(corpus.truth)) else ""
    text = f"{len(corpus.files)} file(s); {real} vulnerable and {len(labels) - real} safe labels{marked}."
    outside = len(labels) - len(corpus.narrowed(corpus.files).labels) if corpus.root else 0
    return f"{text} {outside} of the labels lie outside these files." if outside else text


def omissions(corpus: Corpus) -> list[str]:
    """The source files that no detector is given, a line for each reason."""
    if corpus.sides:
        return list(corpus.truth.details["pairs"].omissions)
    names: dict[str, list[str]] = defaultdict(list)
    for path in filter(language_of, corpus.all_files):
        if path in corpus.left_out:
            why, name = corpus.left_out[path]
            names[why].append(name)
        elif not is_wanted(corpus.target, path):
            names["the target's include and exclude"].append(path)
    lines = []
    for why, found in names.items():
        distinct = sorted(set(found))
        more = f" and {len(distinct) - 5} more" if len(distinct) > 5 else ""
        lines.append(f"{len(found)} source file(s) left out ({why}): {', '.join(distinct[:5])}{more}.")
    if names.keys() & {IGNORED, INSTALLED, LIBRARY}:
        lines.append("To bring a file back, name it in the target's include, beside '*'.")
    return lines


def marks(truth: GroundTruth) -> list[str]:
    return ["model-labelled"] * truth.model_labelled + ["partial"] * truth.partial
