"""Finds the entries of the whole CWE catalog that are nearest to a source file."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence

import bm25s
import numpy as np
from bm25s.stopwords import STOPWORDS_EN
from numpy.typing import NDArray

from vulnbench_dagster.analysis.cwe_catalog import Weakness, catalog
from vulnbench_dagster.analysis.languages import grammar_of, parse, text_of, walk
from vulnbench_dagster.core.source import SourceFile

Vectors = NDArray[np.float32]

# Splits `executeSQLQuery` and `execute_sql_query` alike.
_WORD = re.compile(r"[A-Z]{2,}(?![a-z])\d*|[A-Za-z][a-z]+\d*")
# Small embedding models read about 256 tokens, and Ollama drops the rest without a word.
_WORDS_PER_PASSAGE = 120


class Retriever(ABC):
    def __init__(self) -> None:
        self.entries = list(catalog().values())

    def nearest(self, source: SourceFile, count: int) -> list[Weakness]:
        """The best first; of equals, the one that the catalog lists first. None for a file without words."""
        words = _words(_names_and_literals(source))
        if not words:
            return []
        ranking = np.argsort(-self.similarities(words), kind="stable")
        return [self.entries[index] for index in ranking[:count]]

    @abstractmethod
    def similarities(self, words: list[str]) -> Vectors:
        """One number for each entry."""


class Lexical(Retriever):
    """BM25 over each entry's name and descriptions."""

    def __init__(self) -> None:
        super().__init__()
        texts = (f"{entry.name} {entry.description} {entry.extended_description}" for entry in self.entries)
        self.index = bm25s.BM25()
        self.index.index([_words(text) for text in texts], show_progress=False)

    def similarities(self, words: list[str]) -> Vectors:
        # Each word once, or a variable that is mentioned often would decide alone.
        return np.asarray(self.index.get_scores(sorted(set(words))))


class Embedding(Retriever):
    """Cosine similarity between an entry and the passage of the file that is nearest to it."""

    def __init__(self, embed: Callable[[Sequence[str]], Vectors]) -> None:
        super().__init__()
        self.embed = embed
        self.index = _unit_length(embed([f"{entry.name}. {entry.description}" for entry in self.entries]))

    def similarities(self, words: list[str]) -> Vectors:
        starts = range(0, len(words), _WORDS_PER_PASSAGE)
        passages = [" ".join(words[start : start + _WORDS_PER_PASSAGE]) for start in starts]
        return np.asarray((_unit_length(self.embed(passages)) @ self.index.T).max(axis=0))


def _names_and_literals(source: SourceFile) -> str:
    """Licence headers and keywords are the same in every file, and would match the same entries."""
    grammar = grammar_of(source.path)
    if grammar is None:
        return source.text
    nodes = walk(parse(source.text, grammar).root_node)
    return " ".join(
        text_of(node)
        for node in nodes
        if node.is_named and not node.named_child_count and not node.type.endswith("comment")
    )


def _words(text: str) -> list[str]:
    return [word for word in map(str.lower, _WORD.findall(text)) if word not in STOPWORDS_EN]


def _unit_length(vectors: Vectors) -> Vectors:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(min=1e-12))
