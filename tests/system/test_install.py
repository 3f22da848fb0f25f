"""The package as users install it, away from this checkout."""

import json
import os
import re
import site
import subprocess
import sys
import zipfile

import pytest

from tests.support.apps import write_files
from tests.support.browser import browser_page
from tests.support.commands import PATIENCE, wait_until
from tests.support.needs import ROOT, program
from tests.support.plugins import FOCUS, IMPORTER, plug_in
from tests.support.provider import FakeProvider
from tests.support.ui import add_config, choose_and_launch, launch_model_cells, serving
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.resources.instance import open_instance
from vulnbench_dagster.store.query import query


def run(*words, **options):
    ended = subprocess.run([str(word) for word in words], capture_output=True, text=True, **options)
    assert ended.returncode == 0, ended.stderr
    return ended.stdout


def wheel(folder):
    run(program("uv"), "build", "--wheel", "--out-dir", folder, ROOT)
    [built] = folder.glob("*.whl")
    names = zipfile.ZipFile(built).namelist()
    assert {name.split("/")[0] for name in names if ".dist-info" not in name} == {"vulnbench_dagster"}
    return built


def git_url(folder):
    if not (ROOT / ".git").exists():
        pytest.skip("needs a git checkout")
    return f"vulnbench-dagster @ git+{ROOT.as_uri()}@{run('git', '-C', ROOT, 'rev-parse', 'HEAD').strip()}"


def install(source, tmp_path, monkeypatch):
    """The environment's `bin` folder, and an empty folder to work in."""
    uv, environment, empty = program("uv"), tmp_path / "environment", tmp_path / "empty"
    run(uv, "venv", "--python", sys.executable, environment)
    run(uv, "pip", "install", "--python", environment, "--no-deps", source(tmp_path))
    # The dependencies are borrowed. A folder named in a .pth file does not bring in the checkout.
    [packages] = environment.glob("lib/*/site-packages")
    (packages / "borrowed.pth").write_text(site.getsitepackages()[0])
    monkeypatch.setenv(
        "PATH", os.pathsep.join([str(program("semgrep")).rpartition("/")[0], os.environ["PATH"]])
    )
    monkeypatch.delenv("VULNBENCH_WORKSPACE")
    monkeypatch.delenv("PYTHONPATH", raising=False)
    empty.mkdir()
    where = "import vulnbench_dagster; print(vulnbench_dagster.__file__)"
    assert run(environment / "bin" / "python", "-c", where, cwd=empty).startswith(str(packages))
    assert (packages / "vulnbench_dagster/py.typed").exists()
    return environment / "bin", empty


def test_it_runs_the_demo_in_an_empty_folder(tmp_path, monkeypatch):
    programs, empty = install(git_url, tmp_path, monkeypatch)
    run(programs / "vulnbench", "demo", "-o", "demo.json", cwd=empty)
    results = json.loads((empty / "demo.json").read_text())
    assert [(each["condition"], each["status"]) for each in results] == [
        (condition, "complete") for condition in ("B1", "B3", "C1")
    ]
    assert (empty / "vulnbench.duckdb").exists()


SCRIPT = """
import vulnbench_dagster as vb

ws = vb.Workspace()
results = ws.run(["terse", "X1"], models=["low", "high", "ours"], targets=["demo"], sample=2)
results += ws.score("report.txt", target="demo")
print(*(f"{each.condition}/{each.model}/{each.status}" for each in results))
"""


MODELS = ("low", "high", "ours")
CELLS = [f"{condition}/{model}/complete" for condition in ("terse", "X1") for model in MODELS]


@pytest.fixture
def extended(tmp_path, monkeypatch, provider):
    """The wheel's programs, a workspace that extends it, and the second of its model servers."""
    programs, folder = install(wheel, tmp_path, monkeypatch)
    plug_in(Workspace(folder), focus=FOCUS, lines=IMPORTER)
    with FakeProvider() as second:
        tables = (
            'spec = "api:anthropic:one"\neffort = "low"',
            'spec = "api:anthropic:one"\neffort = "high"',
            f'spec = "local:two"\nbase_url = "{second.url}"',
        )
        files = {
            "partitions/models.toml": "".join(map("[{}]\n{}\n".format, MODELS, tables)),
            "partitions/conditions.toml": 'enabled = ["terse", "X1"]\nknobs = { sample_files = 2 }\n'
            '[conditions.terse]\nbase = "B3"\nprompt = "terse.txt"',
            "terse.txt": "Be brief.",
            "report.txt": "LINES\ncases/case_001.py 20 89",
        }
        write_files(folder, files)
        yield programs, folder, second


def test_a_user_of_the_wheel_extends_it_from_the_workspace_alone(extended, provider):
    programs, folder, second = extended
    assert run(programs / "python", "-c", SCRIPT, cwd=folder).split() == [*CELLS, "lines/None/complete"]
    assert (len(provider.asked), len(second.asked)) == (8, 4)


def test_and_runs_the_same_from_the_ui(extended, provider):
    program("chromium")
    programs, folder, second = extended
    workspace = Workspace(folder)
    with (
        serving(workspace, "ui", "--port", python=programs / "python", cwd=folder) as url,
        browser_page() as page,
    ):
        launch_model_cells(page, url, MODELS, ["demo"], "Launch backfill")
        with open_instance(workspace) as instance:
            wait_until(instance.get_backfills, "the backfill", pause=1)
            page.goto(f"{url}/assets/imported/findings")
            page.get_by_role("button", name="Materialize").first.click()
            add_config(page, "{ops: {imported__findings: {config: {report: report.txt}}}}")
            choose_and_launch(page, ["demo"], button=re.compile("^Launch"))
            wait_until(
                lambda: (
                    sum(each.is_success and "dagster/partition" in each.tags for each in instance.get_runs())
                    == 4
                ),
                "four runs",
                patience=3 * PATIENCE,
                pause=2,
            )
    stored = query(workspace, "SELECT condition, model, status FROM evaluations").rows
    assert {"/".join(map(str, row)) for row in stored} == {*CELLS, "lines/None/complete"}
    assert (len(provider.asked), len(second.asked)) == (8, 4)
