from datetime import date

import pytest

from tests.support.provider import Status
from tests.support.results import flagging, imported
from tests.support.studies import ONE, REAL, SAFE, TWO, declare, reviewing
from tests.support.suites import run_cell
from vulnbench_dagster.reports.boards import boards_of
from vulnbench_dagster.reports.contenders import Repeats
from vulnbench_dagster.reports.cutoffs import Dates
from vulnbench_dagster.reports.grouping import contenders_of
from vulnbench_dagster.reports.standings import standings_of
from vulnbench_dagster.reports.stored import current, history


def standings(workspace):
    [board] = boards_of(current(history(workspace)))
    return standings_of(board, Dates.of(workspace))


def ranks(workspace):
    return {row.title: row.rank for row in standings(workspace).rows if row.contender}


def test_ties_share_a_rank_and_a_higher_f1_does_not_win(workspace, suite):
    tools = {"best": REAL[:9], "close": REAL[:8], "noisy": [*REAL, *SAFE]}
    f1 = {tool: flagging(workspace, suite, tool, tools[tool])[0].scorecard.metrics["f1"] for tool in tools}
    assert max(f1, key=f1.get) == "noisy"
    assert ranks(workspace) == {"best": "=1", "close": "=1", "noisy": "3"}


def test_the_baselines_score_as_detectors_that_flag_everything_or_nothing(workspace, suite):
    flagging(workspace, suite, "all", [*REAL, *SAFE])
    flagging(workspace, suite, "none", [])
    found = standings(workspace)
    rows = {row.name: (row.score, row.cells) for row in found.rows}
    assert (rows["flag everything"], rows["flag nothing"]) == (rows["all"], rows["none"])
    assert "No ranked detector is shown to beat flagging everything, or nothing." in found.notes


@pytest.mark.parametrize("cases", [[1, 3], [2, 4], [1, 4]], ids=["real", "safe", "apart"])
def test_the_baselines_hold_where_no_category_has_both_kinds_of_case(workspace, suite, cases):
    header, *lines = suite.labels.read_text().splitlines()
    suite.labels.write_text("\n".join([header, *(lines[number - 1] for number in cases)]))
    for number in {*REAL, *SAFE} - set(cases):
        (suite.source / f"case_{number:03}.py").unlink()
    flagging(workspace, suite, "all", cases)
    flagging(workspace, suite, "none", [])
    rows = {row.title: (row.score, row.cells) for row in standings(workspace).rows}
    assert (rows["flag everything"], rows["flag nothing"]) == (rows["all"], rows["none"])


def test_a_failed_cell_shows_what_its_calls_cost(workspace, suite, provider):
    declare(workspace.resources, "prices.toml", f'["{ONE}"]\ninput = 1000\noutput = 1000\n')
    provider.script = lambda asked: {"findings": []} if len(provider.asked) <= 2 else Status(401)
    result = run_cell(workspace, suite.target, "B3", ONE, concurrency=1)
    [row] = standings(workspace).rows
    assert (result.scorecard.status, row.score, row.cells["TP"]) == ("failed", None, "n/a")
    assert (row.cells["Tokens"], row.cells["Cost"]) == ("220", "$0.22")


def test_an_incomplete_run_has_a_rank_and_a_sample_and_mock_have_none(workspace, suite, provider):
    flagging(workspace, suite, "weak", SAFE)
    reviewing(workspace, suite.target, provider, ONE, REAL, knobs={"sample_files": 12})
    reviewing(workspace, suite.target, provider, TWO, REAL, broken=[2])
    run_cell(workspace, suite.target, "B3", "mock")
    assert ranks(workspace) == {
        "weak (imported)": "2",
        f"B3 · {ONE} (sample)": "",
        f"B3 · {TWO} (98% finished)": "1",
        "B3 · mock (no real model)": "",
    }


@pytest.mark.parametrize(
    ("published", "cutoff", "noted"),
    [
        (date(2020, 1, 1), "cutoff = 2024-06-30", True),
        (date(2025, 1, 1), "cutoff = 2024-06-30", False),
        (None, "cutoff = 2024-06-30", False),
        (date(2020, 1, 1), "", False),
    ],
)
def test_a_target_older_than_the_cut_off_is_noted(workspace, suite, provider, published, cutoff, noted):
    declare(workspace.partitions, "models.toml", f'["{ONE}"]\n{cutoff}\n')
    reviewing(workspace, suite.target.model_copy(update={"published": published}), provider, ONE, REAL)
    found = standings(workspace)
    assert ("may know the target" in found.rows[0].marks) == noted
    assert any("training cut-off of 2024-06-30" in note for note in found.notes) == noted


def test_an_unblinded_model_is_marked_beside_a_blinded_one(workspace, suite, provider):
    reviewing(workspace, suite.target, provider, ONE, REAL, blind=False)
    assert list(ranks(workspace)) == [f"B3 · {ONE}"]
    reviewing(workspace, suite.target, provider, TWO, REAL[:3])
    assert list(ranks(workspace)) == [f"B3 · {ONE} (unblinded)", f"B3 · {TWO}"]


def test_repeats_are_pooled_over_targets(workspace, suite, provider):
    for name in ("first", "second"):
        target = suite.target.model_copy(update={"name": name})
        reviewing(workspace, target, provider, ONE, REAL[:10], blind=False)
        reviewing(workspace, target, provider, ONE, REAL[6:12], blind=False, repeats=2)
    [contender] = contenders_of(current(history(workspace)))
    assert contender.repeats == Repeats(2, pytest.approx(0.3), pytest.approx(0.5), 8, 24)


def test_a_tool_is_pooled_however_many_reports_each_target_has(workspace, suite, tmp_path):
    (series := tmp_path / "series").mkdir()
    for number in (1, 2):
        suite.semgrep_report(series / f"run-{number}.json")
    imported(workspace, suite.target, series, "tool")
    flagging(workspace, suite, "tool", REAL, name="other")
    [contender] = contenders_of(current(history(workspace)))
    assert {target: len(repeats) for target, repeats in contender.scored.items()} == {"suite": 2, "other": 1}

    flagging(workspace, suite, "tool", REAL)
    names = {each.name for each in contenders_of(current(history(workspace)))}
    assert names == {"tool", "tool · reports=2"}
