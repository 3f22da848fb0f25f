"""A real `vulnbench ui`, and what a person does in it."""

from contextlib import contextmanager, suppress

import httpx2

from tests.support.commands import PATIENCE, free_port, started, wait_until
from vulnbench_dagster.resources.instance import open_instance


def graphql(url, question):
    with suppress(httpx2.TransportError):
        return httpx2.post(f"{url}/graphql", json={"query": question}, timeout=120).json()["data"]


@contextmanager
def serving(workspace, *command, **options):
    """Yields the address of the UI, once it shows the runs that the command line has made."""
    port = free_port()
    url = f"http://127.0.0.1:{port}"
    with open_instance(workspace) as instance:
        made = set(instance.get_run_ids())
    with (workspace.root / "log.txt").open("w") as log, started(*command, port, log=log, **options) as server:
        shown = wait_until(lambda: graphql(url, "{runsOrError {... on Runs {results {id}}}}"), url, pause=1)
        assert made <= {run["id"] for run in shown["runsOrError"]["results"]}
        yield url
        server.terminate()
        server.wait(PATIENCE)


def choose_and_launch(page, *axes, button):
    """In the dialog of a Materialize button. Each axis is a list of its keys, the models first."""
    dialog = page.get_by_role("dialog")
    for keys in axes:
        dialog.get_by_text("Select a partition or create one").first.click()
        for key in keys:
            page.get_by_role("menuitem").filter(has=page.get_by_text(key, exact=True)).click()
        dialog.get_by_text("Launch runs to").click()
    dialog.get_by_role("button", name=button).click()


def add_config(page, text):
    """In the same dialog."""
    page.get_by_role("dialog").get_by_text("Config", exact=True).click()
    page.get_by_text("Add config").click()
    page.locator(".CodeMirror").click()
    page.keyboard.press("Control+A")
    page.keyboard.insert_text(text)
    page.get_by_role("button", name="Save config").click()


def launch_model_cells(page, url, models, targets, button):
    page.goto(f"{url}/locations/vulnbench/jobs/model_cells")
    page.get_by_role("button", name="Materialize all").click()
    # Dagster asks first when the target's own assets have never been materialized.
    confirm = page.get_by_role("button", name="Confirm")
    confirm.or_(page.get_by_text("Launch runs to")).first.wait_for()
    if confirm.count():
        confirm.click()
    choose_and_launch(page, models, targets, button=button)
