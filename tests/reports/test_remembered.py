"""A look at the standings works out only what is new, and says what a look from scratch says."""

import pytest

from tests.support.commands import vulnbench
from tests.support.made_up import made_up, make_app
from vulnbench_dagster.engine.context import Context
from vulnbench_dagster.reports import comparison, contenders, remembered
from vulnbench_dagster.reports.leaderboard import leaderboard_of

FLAGGED = {"good": [1, 3, 5, 7, 9], "fair": [1, 2, 3, 5], "poor": [1, 2, 4]}


@pytest.fixture
def apps(workspace, tmp_path):
    made = [make_app(tmp_path, f"app{number}", 10 + number) for number in range(6)]
    for app in made:
        for name, cases in FLAGGED.items():
            made_up(workspace, app, name, cases)
    made_up(workspace, made[0], "fair", [1, 3], repeat=2)
    return made


@pytest.fixture
def worked(monkeypatch):
    done = []
    for module, name in ((comparison, "permutation_test"), (contenders, "estimate_weighed")):
        work = getattr(module, name)
        monkeypatch.setattr(module, name, lambda *given, work=work: done.append(work) or work(*given))
    return done


def report(workspace, tmp_path, *, from_scratch=False):
    if from_scratch:
        (workspace.state / "figures.json").unlink()
    vulnbench("report", "-o", tmp_path / "report.html")
    return (tmp_path / "report.html").read_text(), leaderboard_of(Context(workspace)).rows


def test_a_second_look_works_nothing_out_and_says_the_same(workspace, tmp_path, apps, worked):
    first = report(workspace, tmp_path)
    assert len(set(worked)) == 2
    worked.clear()
    assert report(workspace, tmp_path) == first and not worked


@pytest.mark.parametrize("change", ["rerun", "repeat", "failure", "newcomer", "labels"])
def test_after_a_change_it_says_what_a_look_from_scratch_says(workspace, tmp_path, apps, worked, change):
    first = report(workspace, tmp_path)
    if change == "labels":
        labels = apps[1].ground_truth
        labels.write_text(labels.read_text().replace("case_002.py:2,False", "case_002.py:2,True"))
    else:
        name = "new" if change == "newcomer" else "poor"
        cases = None if change == "failure" else [1, 3, 5, 7, 9, 11]
        made_up(workspace, apps[1], name, cases, repeat=2 if change in ("repeat", "failure") else 1)
    worked.clear()
    second, some = report(workspace, tmp_path), len(worked)
    worked.clear()
    assert first != second == report(workspace, tmp_path, from_scratch=True)
    assert some < len(worked)


@pytest.mark.parametrize("content", [None, "", "[1]", '{"a'])
def test_figures_of_other_code_or_in_a_damaged_file_are_not_used(
    workspace, tmp_path, apps, worked, monkeypatch, content
):
    first, everything = report(workspace, tmp_path), len(worked)
    if content is None:
        monkeypatch.setattr(remembered, "_CODE", "upgraded")
    else:
        (workspace.state / "figures.json").write_text(content)
    assert report(workspace, tmp_path) == first and len(worked) == 2 * everything
