"""The package as users install it, away from this checkout."""

import json
import os
import site
import subprocess
import sys
import zipfile

import pytest

from tests.support.apps import write_files
from tests.support.needs import ROOT, program
from tests.support.plugins import FOCUS, IMPORTER, plug_in
from tests.support.provider import FakeProvider
from vulnbench_dagster.core.workspace import Workspace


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


def test_a_user_of_the_wheel_extends_it_from_the_workspace_alone(tmp_path, monkeypatch, provider):
    programs, folder = install(wheel, tmp_path, monkeypatch)
    plug_in(Workspace(folder), focus=FOCUS, lines=IMPORTER)
    with FakeProvider() as second:
        models = {
            "low": 'spec = "api:anthropic:one"\neffort = "low"',
            "high": 'spec = "api:anthropic:one"\neffort = "high"',
            "ours": f'spec = "local:two"\nbase_url = "{second.url}"',
        }
        files = {
            "partitions/models.toml": "".join(f"[{name}]\n{table}\n" for name, table in models.items()),
            "partitions/conditions.toml": '[conditions.terse]\nbase = "B3"\nprompt = "terse.txt"',
            "terse.txt": "Be brief.",
            "report.txt": "LINES\ncases/case_001.py 20 89",
        }
        write_files(folder, files)
        ended = run(programs / "python", "-c", SCRIPT, cwd=folder).split()
    cells = [f"{condition}/{model}" for condition in ("terse", "X1") for model in models]
    assert ended == [f"{cell}/complete" for cell in (*cells, "lines/None")]
    assert (len(provider.asked), len(second.asked)) == (8, 4)
