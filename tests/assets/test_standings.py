"""The UI answers the question."""

import httpx2

from tests.support.commands import vulnbench
from tests.support.launches import cell_assets, latest, launch
from tests.support.matrix import declare
from vulnbench_dagster import Workspace
from vulnbench_dagster.web.report import report_url, serving_report


def table(workspace):
    return [record.data for record in latest(workspace, "standings")["standings"].records]


def test_every_run_renews_the_warehouse_the_standings_and_the_report(workspace, provider, suite):
    declare(workspace, suite, models=["local:one"])
    vulnbench("backfill")
    before = latest(workspace, "warehouse")["rows"]["scorecards"]
    assert "local:one" in latest(workspace, "report")["report"]

    launch(workspace, cell_assets("B3"), "suite", "local:two")
    assert latest(workspace, "warehouse")["rows"]["scorecards"] == before + 1
    assert "local:two" in latest(workspace, "report")["report"]
    assert [(row["detector"], row["rank"], row["score"]) for row in table(workspace)] == [
        (row.detector, row.rank, round(row.score, 3)) for row in Workspace().leaderboard()
    ]
    assert not list(workspace.root.glob("vulnbench-report.*"))


def test_the_served_report_is_of_this_moment(workspace, suite):
    declare(workspace, suite, models=["mock"])
    with serving_report(workspace) as url:
        assert "no report to show" in httpx2.get(url, timeout=120).text
        vulnbench("backfill")
        assert latest(workspace, "report")["url"] == latest(workspace, "standings")["url"] == url
        suite.labels.write_text(suite.labels.read_text().replace("sqli", "relabelled"))
        assert "relabelled" in httpx2.get(url, timeout=120).text
    assert report_url(workspace) is None
