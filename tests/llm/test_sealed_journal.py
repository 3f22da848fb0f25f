"""Compressing the journal loses no call and buys none again."""

import gzip
import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.commands import sql, vulnbench
from tests.support.suites import run_cell
from vulnbench_dagster.core.chat import Call
from vulnbench_dagster.llm import journal
from vulnbench_dagster.llm.journal import Journal


def made(number, reply="{}"):
    names = dict.fromkeys(("model", "model_identity", "target", "condition", "unit"), "m")
    return Call(key=f"k{number}", **names, repeat=1, request={"text": "x" * 900}, status="ok", reply=reply)


@pytest.fixture(autouse=True)
def small_segments(monkeypatch):
    monkeypatch.setattr(journal, "SEGMENT_BYTES", 10_000)


def sealed(workspace):
    return sorted(workspace.state.glob("journal/*/*.gz"))


def test_calls_written_at_once_are_all_found_by_a_reader_that_began_before_the_sealing(workspace):
    writer, calls = Journal(workspace, "m"), [made(number, "é\ud800") for number in range(200)]
    writer.append(calls[0])
    reader = Journal(workspace, "m")
    with ThreadPoolExecutor(16) as pool:
        list(pool.map(writer.append, calls[1:]))
    assert len(sealed(workspace)) > 5 and reader.find("k0") == calls[0]
    reader.refresh()
    for each in (writer, reader, Journal(workspace, "m")):
        assert [each.find(call.key) for call in calls] == calls


def test_a_full_disk_leaves_a_segment_plain(workspace, monkeypatch):
    def full(descriptor):
        raise OSError("No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    writer = Journal(workspace, "m")
    for number in range(20):
        writer.append(made(number))
    assert not sealed(workspace) and not any(workspace.state.glob("drafts/*"))
    assert len(Journal(workspace, "m").latest()) == 20


def test_a_damaged_segment_costs_only_its_own_calls(workspace, suite, provider):
    run_cell(workspace, suite.target, "B3", "local:one", {"max_files": 7}, concurrency=1)
    first = sealed(workspace)[0]
    lost = gzip.decompress(first.read_bytes()).count(b"\n")
    first.write_bytes(first.read_bytes()[:-40])
    assert run_cell(workspace, suite.target, "B3", "local:one").scorecard.status == "complete"
    assert 0 < lost < 7 and len(provider.asked) == 8 + lost
    assert sql("SELECT count(*), count(DISTINCT key) FROM model_calls") == [(8, 8)]


def test_forget_reaches_sealed_calls_and_the_copy_that_a_kill_left(workspace, suite, provider):
    run_cell(workspace, suite.target, "B3", "local:one", concurrency=1)
    first = sealed(workspace)[0]
    first.with_suffix("").write_bytes(gzip.decompress(first.read_bytes()))
    assert sql("SELECT count(*) FROM model_calls") == [(8,)]
    vulnbench("forget", "--target", "suite", "--with-prompts", "--yes")
    for path in workspace.state.glob("journal/*/*"):
        assert b"def page_" not in (gzip.open if path.suffix == ".gz" else open)(path, "rb").read()
    assert sql("SELECT count(*), sum(input_tokens) FROM model_calls") == [(8, 800)]
