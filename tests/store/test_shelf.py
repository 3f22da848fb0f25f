import shutil

import pytest

from tests.store.keep_workspace import RELEASED
from tests.support.made_up import made_up, make_app
from vulnbench_dagster.reports.stored import history, read_together
from vulnbench_dagster.store import log, shelf
from vulnbench_dagster.store.loading import newest_evaluation, newest_scorecard
from vulnbench_dagster.store.publisher import publish


def everything(results):
    return [(each.evaluation, each.scorecard, each.matches, each.findings, each.units) for each in results]


@pytest.mark.parametrize("released", [False, True])
def test_the_database_gives_what_the_log_holds_and_only_new_entries_are_read(
    workspace, tmp_path, monkeypatch, released
):
    if released:
        shutil.unpack_archive(RELEASED / "format-1.zip", workspace.root)
    app = make_app(tmp_path, "app", 6)
    made_up(workspace, app, "unpriced", [1, 2, 5], broken=[3], model="m", cost_usd=None)
    made_up(workspace, app, "failed", None)
    publish(workspace)
    late = made_up(workspace, app, "late", [3])
    from_the_log = everything(history(workspace))

    read, reading = set(), log.Entry.read
    monkeypatch.setattr(log.Entry, "read", lambda entry, what: read.add(entry.id) or reading(entry, what))
    monkeypatch.setattr(shelf, "FEWEST", 1)
    assert everything(read_together(history(workspace))) == from_the_log
    assert read == {late.evaluation.evaluation_id, late.scorecard.scorecard_id}


def test_a_second_look_at_the_cells_reads_only_what_is_new(workspace, tmp_path, monkeypatch):
    def look(slot):
        return newest_scorecard(workspace, newest_evaluation(workspace, slot).evaluation_id)

    app = make_app(tmp_path, "app", 4)
    same, replaced = (made_up(workspace, app, name, [1]) for name in ("same", "rerun"))
    slots = [same.evaluation.slot, replaced.evaluation.slot]
    assert list(map(look, slots)) == [same.scorecard, replaced.scorecard]
    new = made_up(workspace, app, "rerun", [1, 3])
    read, reading = set(), log.Entry.read
    monkeypatch.setattr(log.Entry, "read", lambda entry, what: read.add(entry.id) or reading(entry, what))
    assert list(map(look, slots)) == [same.scorecard, new.scorecard]
    assert read == {new.evaluation.evaluation_id, new.scorecard.scorecard_id}
