import os
from dataclasses import replace
from datetime import UTC, datetime

import pytest

from tests.support.commands import sql
from tests.support.made_up import made_up, make_app
from vulnbench_dagster.core.evaluation import new_id
from vulnbench_dagster.core.findings import Finding, Outcome, Unit
from vulnbench_dagster.store import log
from vulnbench_dagster.store.listing import Listing
from vulnbench_dagster.store.loading import load_evaluation, load_outcome
from vulnbench_dagster.store.saving import save_evaluation


@pytest.fixture
def listings(monkeypatch):
    made, listdir = [], os.listdir
    monkeypatch.setattr(os, "listdir", lambda folder: made.append(folder) or listdir(folder))
    return made


def test_a_process_lists_the_log_once_however_much_it_adds(workspace, listings):
    first = log.append(workspace, "evaluation", "slot", [], "one")
    (first.log / "notes.txt").touch()
    assert log.entries(workspace) == [first]
    card = log.append(workspace, "scorecard", "one", [], "two")
    later = log.append(workspace, "evaluation", "slot", [], "three")
    asked = [{}, {"kind": "scorecard"}, {"series": "one"}, {"id": "one"}, {"id": "on"}, {"series": "slot"}]
    expected = [[first, card, later], [card], [card], [first], [], [first, later]]
    assert [log.entries(workspace, **each) for each in asked] == expected
    assert len(listings) == 1
    log.discard(workspace, first.path)
    assert log.entries(workspace, "evaluation", "slot") == [later]


def test_another_process_s_change_is_seen_though_the_folder_keeps_its_time(workspace, monkeypatch):
    first = log.append(workspace, "evaluation", "slot", [], "one")
    other, status, stat = Listing(workspace.state), first.log.stat(), os.stat
    monkeypatch.setattr(os, "stat", lambda path, **how: status if path == first.log else stat(path, **how))
    assert other.names() == [first.name]
    second = log.append(workspace, "evaluation", "slot", [], "two")
    assert other.names() == [first.name, second.name]

    with other.changing(mine := "9.evaluation.slot.three.jsonl.gz"):
        (first.log / mine).touch()
    last = log.append(workspace, "evaluation", "slot", [], "four")
    assert log.entry_names(workspace) == other.names() == [first.name, second.name, last.name, mine]

    with pytest.raises(KeyboardInterrupt), other.changing():  # as after a kill, its mark never ends
        assert first.name in log.entry_names(workspace)
        first.path.unlink()
        raise KeyboardInterrupt
    assert first.name not in log.entry_names(workspace)


@pytest.fixture
def evaluation(workspace, tmp_path):
    made = made_up(workspace, make_app(tmp_path, "app", 2), "tool", [1]).evaluation
    return replace(made, evaluation_id=new_id())


def test_awkward_values_come_back_alike_from_the_log_and_from_sql(workspace, evaluation):
    moment = datetime(2026, 3, 29, 1, 2, 3, 456789, UTC)
    made = replace(
        evaluation, evaluated_at=moment, notes=('"\n\u2028', "é"), trace={"a": [1, None]}, cost_usd=0
    )
    findings = [
        Finding(title=404, message="half \ud800 a pair\n", cwes=(89, 564), line=2**40, confidence=1),
        Finding(title="", cwes=()),
    ]
    save_evaluation(workspace, made, Outcome(findings, [Unit("a"), Unit("a")]))
    assert load_evaluation(workspace, made.evaluation_id) == made
    mended = replace(findings[0], title="404", message="half ? a pair\n")
    assert load_outcome(workspace, made.evaluation_id) == Outcome([mended, findings[1]], [Unit("a")] * 2)
    own = f"WHERE evaluation_id = '{made.evaluation_id}'"
    assert sql(
        f"SELECT title, message, cwes, line, confidence FROM findings {own} ORDER BY finding_index"
    ) == [
        ("404", "half ? a pair\n", [89, 564], 2**40, 1.0),
        ("", findings[1].message, [], None, None),
    ]
    assert sql(f"SELECT evaluated_at::VARCHAR, notes FROM evaluations {own}") == [
        ("2026-03-29 01:02:03.456789", list(made.notes))
    ]


@pytest.mark.parametrize(
    "values", [{"line": 2**63}, {"line": "7"}, {"cwes": (2**63,)}, {"confidence": "high"}]
)
def test_a_value_that_sql_cannot_hold_never_enters_the_log(workspace, evaluation, values):
    with pytest.raises((OverflowError, TypeError, ValueError)):
        save_evaluation(workspace, evaluation, Outcome([Finding(**values)]))
    assert sql("SELECT count(*) FROM evaluations") == [(1,)]
