"""The package as users install it, away from this checkout."""

import json
import os
import site
import subprocess
import sys
import zipfile

import pytest

from tests.support.needs import ROOT, program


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


@pytest.mark.parametrize("source", [wheel, git_url])
def test_it_runs_the_demo_in_an_empty_folder(source, tmp_path, monkeypatch):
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
    empty.mkdir()
    where = "import vulnbench_dagster; print(vulnbench_dagster.__file__)"
    assert run(environment / "bin" / "python", "-c", where, cwd=empty).startswith(str(packages))
    run(environment / "bin" / "vulnbench", "demo", "-o", "demo.json", cwd=empty)
    results = json.loads((empty / "demo.json").read_text())
    assert [(each["condition"], each["status"]) for each in results] == [
        (condition, "complete") for condition in ("B1", "B3", "C1")
    ]
    assert (empty / "vulnbench.duckdb").exists()
