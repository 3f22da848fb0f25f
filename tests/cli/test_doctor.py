import re
import shutil

import pytest

from tests.support.apps import use_catalog, write_files
from tests.support.commands import vulnbench
from tests.support.needs import ROOT
from tests.support.provider import KEY
from tests.support.repositories import commit_files
from tests.support.zap import KEY as ZAP_KEY
from vulnbench_dagster import Workspace
from vulnbench_dagster.cli.interactive import remedies


def doctor(*flags, expect):
    """The state and the detail of each check."""
    lines = vulnbench("doctor", *flags, expect=expect).out.splitlines()
    rows = (re.split(r"\s{2,}", line.strip(), maxsplit=2) for line in lines)
    return {row[1]: f"{row[0]}: {row[2]}" for row in rows if row[0] in ("ok", "note", "problem")}


@pytest.fixture
def programs(tmp_path, monkeypatch):
    """A PATH that holds only these, besides the environment's own."""

    def only(*names):
        for name in names:
            write_files(tmp_path / "bin", {name: "#!/bin/sh\nexit 1\n"})
            (tmp_path / "bin" / name).chmod(0o755)
        monkeypatch.setenv("PATH", str(tmp_path / "bin"))

    return only


def test_an_empty_workspace_is_ready_and_what_only_other_runs_need_is_a_note(programs):
    programs()
    found = doctor(expect=0)
    assert found["target demo"].startswith("ok: 48 file(s)")
    assert found["semgrep on demo"].startswith("ok: semgrep 1.")
    assert found["wapiti"].startswith("note: Not on PATH")
    assert found["provider local"].startswith("note:")


def test_models_are_checked_with_no_call(provider, programs):
    programs("ollama")
    specs = ["local:one", "local:three", "api:openai:one", "api:openai:three", "nonsense"]
    found = doctor("--no-call", "--condition", "B3", "--model", *specs, expect=1)
    assert found["model local:one"].startswith("ok:")
    assert re.match(r"problem: .*To mend it: ollama pull three", found["model local:three"])
    assert found["model api:openai:one"].startswith("note: Its price is unknown")
    assert found["model api:openai:three"].startswith("note: The server does not list")
    assert found["model nonsense"].startswith("problem:")
    assert provider.asked == [] and KEY not in str(found)


def test_every_problem_is_reported_at_once():
    flags = ["--target", "demo", "dvwa", "--model", "local:one", "api:anthropic:one"]
    found = doctor(*flags, "--config", {"semgrep_ruleset": "p/default"}, expect=1)
    assert [name for name, detail in found.items() if detail.startswith("problem")] == [
        "model local:one",
        "model api:anthropic:one",
        "semgrep on demo",
        "target dvwa",
    ]
    assert "ANTHROPIC_API_KEY" in found["model api:anthropic:one"]
    assert "To mend it: vulnbench targets add dvwa" in found["target dvwa"]


def test_a_moved_app_is_sent_to_update(tmp_path, monkeypatch, workspace):
    use_catalog(tmp_path, monkeypatch)
    vulnbench("targets", "add", "shop")
    commit_files(workspace.root / "targets/shop", {"safe.py": "moved\n"})
    found = doctor("--condition", "B3", expect=1)
    assert re.match(r"problem: .*moved away.*To mend it: vulnbench targets --update", found["target shop"])


def test_a_missing_scanner_comes_with_its_installer(programs):
    programs("pipx", "npm")
    found = doctor("--target", "demo-contracts", "--condition", "B4", expect=1)
    assert found["slither"] == "problem: Not on PATH. To mend it: pipx install slither-analyzer"
    assert "npm install" in found["forge"]


def test_a_dynamic_condition_needs_a_url_and_then_zap(workspace, dead_url, programs, monkeypatch):
    assert "Does not apply" in str(doctor("--condition", "B2", expect=0))
    programs("docker")
    shutil.copytree(ROOT / "resources", workspace.resources)
    monkeypatch.setenv("VULNBENCH_ZAP_API_KEY", "a-key-for-zap")
    found = doctor("--condition", "B2", "--url", dead_url, "--config", {"zap_url": dead_url}, expect=1)
    assert re.match(r"problem: .*docker compose .* up .*zap$", found["ZAP"])


@pytest.mark.parametrize("knobs", [{"max_files": -1}, {"maxfiles": 1}])
def test_a_bad_knob_is_a_problem(knobs):
    assert "max" in doctor("--condition", "B3", "--config", knobs, expect=1)["conditions on demo"]


def test_prose_labels_need_a_judge(tmp_path, monkeypatch):
    use_catalog(tmp_path, monkeypatch)
    vulnbench("targets", "add", "audits", "--only", "vault")
    assert "--judge" in doctor("--condition", "B3", expect=1)["conditions on vault"]
    doctor("--condition", "B3", "--judge", "mock", expect=0)


def test_a_remedy_that_does_not_help_is_offered_once(workspace, programs, monkeypatch, capsys):
    programs("pipx")
    asked = []
    monkeypatch.setattr(remedies, "confirm", lambda question: not asked.append(question))
    checks = remedies.check_and_offer(
        lambda: Workspace().doctor(targets=["demo-contracts"], conditions=["B4"])
    )
    assert asked == ["Run `pipx install slither-analyzer`?"]
    assert "ended with code 1" in capsys.readouterr().err
    assert "slither" in [check.subject for check in remedies.problems(checks)]


def test_a_running_zap_is_asked_for_its_version(zap, dead_url):
    knobs = {"zap_url": zap.url, "zap_api_key": ZAP_KEY}
    found = doctor("--condition", "B2", "--url", dead_url, "--config", knobs, expect=0)
    assert found["ZAP"].startswith("ok:") and zap.url in found["ZAP"]
