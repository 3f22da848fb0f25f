import json
import re

import pytest

from tests.support.provider import Handler
from tests.support.suites import counts


class Embeds(Handler):
    """Takes the catalog's Deadlock for the only text that is like the first cases' code."""

    def do_POST(self):
        if self.path != "/api/embed":
            return super().do_POST()
        texts = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["input"]
        self.server.embedded += texts
        rows = [[1, 0] if text.startswith(("Deadlock.", "page db")) else [0, 1] for text in texts]
        return self.send(200, {"embeddings": rows[: self.server.most_rows]})


@pytest.fixture
def ladder(ladder, provider):
    provider.RequestHandlerClass, provider.embedded, provider.most_rows = Embeds, [], None
    return ladder


def entries(ladder, case):
    return [int(each) for each in re.findall(r"^CWE-(\d+) ", ladder.asked(case=case)[0].prompt, re.MULTILINE)]


def test_without_the_embedding_model_it_uses_bm25_and_says_so(ladder):
    (ladder.suite.source / "case_001.py").write_text("def page_1():\n    set_cookie(httponly=False)\n")
    result = ladder.run("A4", k=3)
    assert len(entries(ladder, 1)) == 3
    assert 1004 in entries(ladder, 1)
    assert result.evaluation.trace["retriever"] == "lexical"
    assert result.evaluation.trace["cwe_entries"] > 900
    assert "BM25" in result.scorecard.notes[0]


def test_embeddings_are_used_once_the_model_is_there_and_are_cached_by_its_digest(ladder):
    ladder.run("A4")
    ladder.provider.models["embeddinggemma"] = "first"
    result = ladder.run("A4")
    assert (entries(ladder, 1)[0], counts(result)) == (833, (3, 1, 1, 3))
    assert result.evaluation.trace["retriever"] == "embedding"
    assert result.evaluation.trace["embed_model"] == "local:embeddinggemma:latest@first"

    ladder.provider.embedded.clear()
    ladder.run("A4", k=1)
    assert (entries(ladder, 1), ladder.provider.embedded) == ([833], [])

    ladder.provider.models["embeddinggemma"] = "second"
    ladder.run("A4", k=1)
    assert len(ladder.provider.embedded) > 900


def test_lexical_is_obeyed_where_embeddings_could_run(ladder):
    result = ladder.run("A4", retriever="lexical", embed_model="two")
    assert (result.evaluation.trace["retriever"], ladder.provider.embedded) == ("lexical", [])


def test_embeddings_that_were_asked_for_never_fall_back(ladder):
    result = ladder.run("A4", retriever="embedding")
    assert result.scorecard.status == "failed"
    assert "ollama pull embeddinggemma" in result.scorecard.error


def test_too_few_embeddings_fail_the_cell(ladder):
    ladder.provider.most_rows = 3
    result = ladder.run("A4", embed_model="two")
    assert result.scorecard.status == "failed"
    assert "3 embeddings for 64 texts" in result.scorecard.error
