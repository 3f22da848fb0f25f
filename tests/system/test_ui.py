"""A person at a real `vulnbench ui`, in Chromium. It is slow to start, so one visit tries everything."""

import re
import threading
from dataclasses import dataclass

import dagster as dg
from playwright.sync_api import Page

from tests.support.browser import browser_page
from tests.support.commands import PATIENCE, sql, vulnbench, wait_until
from tests.support.launches import colour
from tests.support.matrix import declare, price
from tests.support.needs import program
from tests.support.provider import FakeProvider, Status, like_mock
from tests.support.suites import number_in
from tests.support.ui import choose_and_launch, graphql, serving
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.declarations.axes import declared_models
from vulnbench_dagster.resources.instance import open_instance
from vulnbench_dagster.web.report import report_url

PAID, FREE = "local:one", "local:two"
FRESHNESS = """{assetNodes(assetKeys: [{path: ["warehouse"]}, {path: ["standings"]}, {path: ["report"]}]) {
    staleStatus
}}"""


@dataclass
class Visit:
    workspace: Workspace
    instance: dg.DagsterInstance
    provider: FakeProvider
    page: Page
    url: str

    def runs(self, model):
        return self.instance.get_runs(dg.RunsFilter(tags={"dagster/partition/model": model}))

    def rest(self):
        wait_until(lambda: all(run.is_finished for run in self.instance.get_runs()), "runs to end", pause=1)

    def sees(self, path, text):
        self.page.goto(f"{self.url}/{path}")
        self.page.get_by_text(text).first.wait_for()

    def reads_the_results(self, detector):
        assert graphql(self.url, FRESHNESS)["assetNodes"] == [{"staleStatus": "FRESH"}] * 3
        self.sees("assets/standings", detector)
        with self.page.expect_popup() as opened:
            self.page.get_by_role("link", name=report_url(self.workspace)).click()
        opened.value.get_by_role("cell", name=detector).first.wait_for()
        opened.value.close()

    def materializes_everything_in_an_outage(self):
        self.provider.script = lambda asked: Status(400) if number_in(asked.prompt) > 2 else like_mock(asked)
        self.page.goto(f"{self.url}/asset-groups")
        self.page.get_by_role("button", name="Materialize all").click()
        choose_and_launch(self.page, ["suite"], button="Launch backfill")
        wait_until(
            lambda: [each for each in self.instance.get_backfills() if each.backfill_end_timestamp],
            "the backfill",
            patience=3 * PATIENCE,
            pause=2,
        )
        self.provider.script = like_mock
        assert [asked.model for asked in self.provider.asked] == ["one"] * 8
        assert sql("SELECT DISTINCT condition FROM evaluations") == [("B3",)]
        assert [run.tags.get("dagster/partition/model") for run in self.failed()] == [PAID]

    def failed(self):
        return self.instance.get_runs(dg.RunsFilter(statuses=[dg.DagsterRunStatus.FAILURE]))

    def finds_the_stopped_cell_failed(self):
        [run] = self.runs(PAID)
        assert re.fullmatch(r"\$[\d.]+", run.tags["vulnbench/expected_cost"])
        self.sees(f"runs/{run.run_id}?logs=type%3ASTEP_FAILURE", "It stopped at 25% coverage")
        assert colour(self.workspace, "scorecard/B3", f"{PAID}|suite") == "FAILED"
        assert sql("SELECT status FROM leaderboard WHERE model = ?", PAID) == [("incomplete",)]

    def picks_a_disabled_condition(self):
        self.page.goto(f"{self.url}/assets/findings/A8")
        self.page.get_by_role("button", name="Materialize").first.click()
        choose_and_launch(self.page, ["mock"], ["suite"], button="Launch 1 run")
        wait_until(
            lambda: colour(self.workspace, "findings/A8", "mock|suite") == "MATERIALIZED", "A8", pause=3
        )
        self.rest()

    def cancels_a_run_of_the_sensor(self):
        called, cancelled = threading.Event(), threading.Event()

        def hang(asked):
            called.set()
            cancelled.wait(PATIENCE)
            return like_mock(asked)

        self.provider.script = hang
        vulnbench("models", "add", FREE)
        assert called.wait(PATIENCE)
        run = self.runs(FREE)[0]
        self.page.goto(f"{self.url}/runs/{run.run_id}")
        self.page.get_by_role("button", name="Terminate").click()
        self.page.get_by_role("button", name="Terminate 1 run").click()
        wait_until(lambda: self.runs(FREE)[0].status.name.startswith("CANCEL"), "the cancellation")
        cancelled.set()
        self.rest()
        self.sees("locations/vulnbench/sensors/fill_matrix", f"Its run {run.run_id[:8]} was cancelled")
        assert self.runs(FREE)[0].run_id == run.run_id

    def deletes_a_model(self):
        self.page.goto(f"{self.url}/assets/scorecard/B3")
        self.page.get_by_role("button", name="arrow_drop_down").first.click()
        self.page.get_by_role("menuitem", name="Delete partitions").click()
        self.page.get_by_text("Select a partition", exact=True).click()
        self.page.get_by_role("menuitem").filter(has_text=PAID).click()
        self.page.get_by_text("Delete model partitions").click()
        self.page.get_by_role("button", name="Delete 1 partition").click()
        wait_until(lambda: PAID not in declared_models(self.workspace), "the model to go", pause=1)
        with self.workspace.lock("dagster"):
            assert PAID not in self.instance.get_dynamic_partitions("model")


def test_a_visit(workspace, provider, suite, dead_url):
    program("chromium")
    # With no daily budget, the sensor leaves the paid model to the person.
    declare(workspace, suite, ["B3"], ["mock", PAID], "sensor_seconds = 5")
    price(workspace, PAID)
    sites = f'platforms = ["code4rena"]\nattempts = 1\n[sites]\ncode4rena = "{dead_url}"\n'
    (workspace.resources / "datasets.toml").write_text(sites)
    vulnbench("run", "--target", "suite", "--condition", "B3", "--model", "mock")
    with (
        serving(workspace, "ui", "--port") as url,
        open_instance(workspace) as instance,
        browser_page() as page,
    ):
        visit = Visit(workspace, instance, provider, page, url)
        visit.reads_the_results("B3 · mock")
        visit.materializes_everything_in_an_outage()
        visit.finds_the_stopped_cell_failed()
        visit.reads_the_results(f"B3 · {PAID}")
        visit.picks_a_disabled_condition()
        visit.cancels_a_run_of_the_sensor()
        visit.deletes_a_model()
    assert report_url(workspace) is None
