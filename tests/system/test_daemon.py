"""The real web server and daemon, with a stand-in provider."""

import shutil
import signal

import dagster as dg
import duckdb

from tests.support.browser import browser_page
from tests.support.commands import vulnbench, wait_until
from tests.support.matrix import declare, price
from tests.support.needs import ROOT, program
from tests.support.provider import KEY
from tests.support.ui import graphql, launch_model_cells, serving
from vulnbench_dagster.resources.instance import open_instance

MODEL_STEPS = {"findings/B3", "scorecard/B3", "findings/C1", "scorecard/C1"}


def full_cells(workspace, model):
    """Read as any client would, so that only the daemon's runs can have published them."""
    with duckdb.connect(workspace.database.resolve(), read_only=True) as shell:
        chosen = "FROM leaderboard WHERE model = ? AND status = 'complete' AND NOT is_sample"
        return shell.execute(f"SELECT count(*) {chosen}", [model]).fetchall()[0][0]


def later_runs(workspace, earlier):
    """Once none is at work: the model and the assets of each run of a partition."""
    with open_instance(workspace) as instance:
        wait_until(lambda: all(run.is_finished for run in instance.get_runs()), "runs to end", pause=1)
        runs = [run for run in instance.get_runs() if run.run_id not in earlier]
        assert all(run.is_success for run in runs)
        return [
            (run.tags.get("dagster/partition/model"), _materialized(instance, run))
            for run in reversed(runs)
            if "dagster/partition" in run.tags
        ]


def _materialized(instance, run):
    events = instance.all_logs(run.run_id, of_type=dg.DagsterEventType.ASSET_MATERIALIZATION)
    return {event.dagster_event.asset_key.to_user_string() for event in events}


def run_ids(workspace):
    with open_instance(workspace) as instance:
        return set(instance.get_run_ids())


def declare_and_fill(workspace, suite, tmp_path, automation=""):
    knobs = {"scan_in": suite.semgrep_report(tmp_path / "scan.json")}
    declare(workspace, suite, ["B1", "B3", "C1"], ["mock"], f"sensor_seconds = 2\n{automation}", knobs)
    vulnbench("backfill")


def test_a_newly_listed_model_reaches_the_leaderboard_under_plain_dagster_dev(
    workspace, provider, suite, tmp_path
):
    new = "api:openai:new-1"
    watch = 'patterns = ["api:openai:new-*"]\ncron = "* * * * *"\nsmoke_files = 2\ndaily_budget = 1'
    shutil.copy(ROOT / "workspace.yaml", workspace.root)
    shutil.copy(ROOT / "dagster.yaml", workspace.root)
    price(workspace, new)
    declare_and_fill(workspace, suite, tmp_path, watch)
    vulnbench("models", "discover")
    earlier = run_ids(workspace)
    provider.models["new-1"] = ""
    ticks = """{scheduleOrError(scheduleSelector: {
        repositoryLocationName: "vulnbench", repositoryName: "__repository__", scheduleName: "new_models"
    }) {... on Schedule {scheduleState {ticks {status}}}}}"""
    with serving(
        workspace, "dev", "--host", "127.0.0.1", "--port", module="dagster", cwd=workspace.root
    ) as url:
        wait_until(lambda: full_cells(workspace, new) == 2, "the new model's cells", patience=600, pause=1)
        skipped = {"status": "SKIPPED"}
        wait_until(
            lambda: skipped in graphql(url, ticks)["scheduleOrError"]["scheduleState"]["ticks"],
            "a tick that launches nothing",
            pause=2,
        )
        assert later_runs(workspace, earlier) == [(new, set()), (new, MODEL_STEPS)], (
            "a smoke test is no result"
        )
    assert [asked.model for asked in provider.asked] == ["new-1"] * 16
    files = [path for path in workspace.root.rglob("*") if path.is_file()]
    assert not [path for path in files if KEY.encode() in path.read_bytes()]


def test_one_partition_and_a_one_model_backfill_from_the_ui(workspace, provider, suite, tmp_path):
    program("chromium")
    declare_and_fill(workspace, suite, tmp_path)
    # One-off runs put these keys on the axes, and the sensor leaves such keys alone.
    one_off = ["--name", "other", "--condition", "B1", "B3", "--model", "local:one", "local:two"]
    vulnbench("run", *suite.flags, *one_off, "--sample", 2)
    earlier = run_ids(workspace)
    as_background_job = {"preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_IGN)}
    with serving(workspace, "ui", "--port", **as_background_job) as url, browser_page() as page:
        launch_model_cells(page, url, ["local:one"], ["suite"], "Launch 1 run")
        wait_until(lambda: full_cells(workspace, "local:one") == 2, "the partition's rows", pause=1)
        assert later_runs(workspace, earlier) == [("local:one", MODEL_STEPS)]

        earlier = run_ids(workspace)
        launch_model_cells(page, url, ["local:two"], ["suite", "other"], "Launch backfill")
        page.wait_for_timeout(1000)
        wait_until(lambda: full_cells(workspace, "local:two") == 4, "the backfill's rows", pause=1)
        assert later_runs(workspace, earlier) == [("local:two", MODEL_STEPS)] * 2
