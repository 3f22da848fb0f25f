import json

import pytest

from tests.support import audit_sites as made
from tests.support.audits import project
from tests.support.commands import vulnbench
from tests.support.repositories import commit_files
from vulnbench_dagster.corpora.targets import known_targets
from vulnbench_dagster.definitions import build
from vulnbench_dagster.resources.instance import open_instance

PERIOD = ("--months", 3, "--until", "2025-05-31")
KILN = "code4rena_kiln-vaults_2025_05"


@pytest.fixture
def site(workspace, tmp_path, monkeypatch):
    """The platforms on loopback. Of the repositories that they name, only Kiln's exists, in a folder."""
    commit = commit_files(tmp_path / "hosted/2025-03-kiln", {"src/Kiln.sol": "contract Kiln {}"})
    monkeypatch.setenv("GIT_CONFIG_COUNT", "1")
    monkeypatch.setenv("GIT_CONFIG_KEY_0", f"url.{tmp_path}/hosted/.insteadOf")
    monkeypatch.setenv("GIT_CONFIG_VALUE_0", f"{made.OWNER}/")
    with made.serve() as running:
        running.pages["/reports/2025-03-kiln"] = made.CODE4RENA_REPORT.replace(made.AUDITED, commit)
        sites = "".join(f'{name} = "{url}"\n' for name, url in running.sites.items())
        workspace.resources.mkdir()
        (workspace.resources / "datasets.toml").write_text(
            f"pause = 0\nmonths = 240\nmin_vulnerabilities = 2\n[sites]\n{sites}"
        )
        yield running


def test_three_commands_lead_from_the_platforms_to_a_target(site, workspace):
    site.pages["/portfolio/c1"] = "<p>A new design</p>"
    scraped = vulnbench("dataset", "scrape", *PERIOD, expect=1)
    assert "1 high, 1 medium, 1 low, 1 informational" in scraped.out
    assert "/portfolio/c1: the layout is not understood" in scraped.err
    assert "no reachable repository" in vulnbench("dataset", "curate").out
    (kept,) = json.loads((workspace.root / "datasets/curated-2025-05-31.json").read_text())
    assert (kept["project_id"], kept["contest_date"]) == (KILN, "2025-03-10")
    assert (
        "sherlock_mill-2_2025_04 | dropped" in (workspace.root / "datasets/curated-2025-05-31.md").read_text()
    )
    assert "1 of 1 projects" in vulnbench("dataset", "checkout").out
    assert (known_targets(workspace)[KILN].source / "src/Kiln.sol").exists()


def test_the_monthly_schedule_is_off_and_its_job_does_all_three(site, workspace):
    definitions = build(workspace)
    schedule = definitions.resolve_schedule_def("monthly_audit_dataset")
    assert (schedule.default_status.value, schedule.cron_schedule) == ("STOPPED", "0 3 1 * *")
    with open_instance(workspace) as instance:
        result = definitions.resolve_job_def(schedule.job_name).execute_in_process(instance=instance)
    checks = {each.asset_key.path[-1]: each.passed for each in result.get_asset_check_evaluations()}
    assert checks == {"scraped": False, "curated": True, "sources": True}, "one report is listed and gone"
    assert KILN in known_targets(workspace)


def test_a_step_that_yields_nothing_fails_and_keeps_the_earlier_file(site, tmp_path):
    (output := tmp_path / "out.json").write_text("earlier")
    site.pages.clear()
    assert "HTTP 404" in vulnbench("dataset", "scrape", "-o", output, expect=1).err
    (tmp_path / "in.json").write_text(json.dumps([project("few")]))
    assert (
        "out.md says why" in vulnbench("dataset", "curate", tmp_path / "in.json", "-o", output, expect=1).err
    )
    assert output.read_text() == "earlier"


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("scrape --platforms sherlok", "Did you mean 'sherlock'"),
        ("scrape --months 0", "months"),
        ("curate", "no datasets/scraped-*.json"),
        ("curate set.json -o set.json", "three files"),
        ("curate set.json --min-high-critical -1", "min_high_critical"),
        ("checkout missing.json", "Cannot read"),
        ("checkout set.json -o set.json", "Cannot write"),
    ],
)
def test_bad_input_is_refused_before_any_request(site, tmp_path, monkeypatch, words, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "set.json").write_text(json.dumps([project("a")]))
    assert message in vulnbench("dataset", *words.split(), expect=2).err
    assert site.requests == []
