import os

from vulnbench_dagster.store import log


def test_a_settled_log_is_listed_once_and_every_change_is_seen(workspace, monkeypatch):
    def settle():
        os.utime(first.log, (0, 0))

    first = log.append(workspace, "evaluation", "slot", [], "one")
    card = log.append(workspace, "scorecard", "one", [], "two")
    (first.log / "notes.txt").touch()
    asked = [{}, {"kind": "scorecard"}, {"series": "one"}, {"id": "one"}, {"id": "on"}]
    expected = [[first, card], [card], [card], [first], []]
    assert [log.entries(workspace, **each) for each in asked] == expected

    settle()
    listings, listdir = [], os.listdir
    monkeypatch.setattr(os, "listdir", lambda folder: listings.append(folder) or listdir(folder))
    assert [log.entries(workspace, **each) for each in asked] == expected
    assert len(listings) == 1

    later = log.append(workspace, "evaluation", "slot", [], "three")
    assert log.entries(workspace, "evaluation", "slot") == [first, later]
    log.discard(workspace, first.path)
    settle()
    assert log.entries(workspace, "evaluation", "slot") == [later]
