from collections import Counter

from hypothesis import given
from hypothesis import strategies as st

from tests.support.suites import make_suite
from vulnbench_dagster.corpora.corpus import load_corpus
from vulnbench_dagster.corpora.sampling import sample


def test_samples_are_seeded_nested_and_stratified(tmp_path):
    corpus = load_corpus(make_suite(tmp_path, 40).target)
    strata = {
        corpus.placed[label.label_id]: (label.category, label.vulnerable) for label in corpus.truth.labels
    }

    @given(st.integers(4, 39), st.integers())
    def check(size, seed):
        files = sample(corpus, size, seed)
        sizes = Counter(map(strata.get, files))
        assert len(files) == size
        assert set(files) < set(sample(corpus, size + 1, seed))
        assert len(sizes) == 4
        assert max(sizes.values()) - min(sizes.values()) <= 1

    check()
    assert sample(corpus, 10, 1) == sample(corpus, 10, 1) != sample(corpus, 10, 2)


def test_an_even_sample_gives_a_small_category_as_many_as_a_large_one(tmp_path):
    suite = make_suite(tmp_path, 40)
    suite.labels.write_text(suite.labels.read_text().replace("cmdi", "sqli", 16))
    corpus = load_corpus(suite.target)
    categories = {corpus.placed[label.label_id]: label.category for label in corpus.truth.labels}
    assert Counter(map(categories.get, sample(corpus, 8, 1))) == {"sqli": 6, "cmdi": 2}
    assert Counter(map(categories.get, sample(corpus, 8, 1, evenly=True))) == {"sqli": 4, "cmdi": 4}
