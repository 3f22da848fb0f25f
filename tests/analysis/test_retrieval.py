import numpy as np
import pytest

from vulnbench_dagster.analysis.cwe_catalog import catalog
from vulnbench_dagster.analysis.retrieval import Embedding, Lexical
from vulnbench_dagster.core.source import SourceFile


@pytest.fixture(scope="module")
def lexical():
    return Lexical()


def nearest(retriever, text, path="a.py", count=3):
    return [entry.id for entry in retriever.nearest(SourceFile(path, text), count)]


def test_the_base_is_the_whole_catalog(lexical):
    assert len(lexical.entries) == len(catalog()) > 900
    assert 1333 in nearest(lexical, "regularExpression.backtracking(exponential)")


def test_comments_are_no_part_of_the_query(lexical):
    code = "set_cookie(name, httponly=False)"
    assert 1004 in nearest(lexical, code)
    assert nearest(lexical, f"# SQL injection in an LDAP query\n{code}") == nearest(lexical, code)


def test_a_language_without_a_grammar_is_searched_by_its_text(lexical):
    assert 1004 in nearest(lexical, "cookie.httponly = false", "a.go")


def test_a_file_without_words_retrieves_nothing(lexical):
    assert nearest(lexical, "1 + 1\n") == []


def test_embeddings_reach_the_end_of_a_long_file():
    def embed(texts):
        return np.array([["Deadlock." in text or "stall" in text.split(), 0] for text in texts])

    assert nearest(Embedding(embed), "filler()\n" * 500 + "stall()", count=1) == [833]
