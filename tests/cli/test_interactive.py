"""The questions, answered on a pseudo-terminal."""

import json
import re
import shlex

import pytest

from tests.support.apps import write_files
from tests.support.audits import project
from tests.support.commands import sql, started, vulnbench
from tests.support.provider import KEY
from tests.support.repositories import commit_files
from tests.support.terminal import CTRL_C, ENTER, terminal
from vulnbench_dagster.corpora.catalog import catalog
from vulnbench_dagster.corpora.targets import declared_targets


@pytest.fixture(autouse=True)
def no_keys(provider, monkeypatch):
    """Only the local server lists its models, and no slow SDK is imported for the others."""
    for name in ("ANTHROPIC_API_KEY", "OPENAI_API_KEY", "OPENAI_BASE_URL"):
        monkeypatch.delenv(name)


def command_in(screen):
    return shlex.split(re.search(r"as a command:\n  vulnbench (.*)", screen.text)[1])


def test_without_a_terminal_it_prints_help(workspace):
    with started() as process:
        output, _ = process.communicate()
    assert process.returncode == 0
    assert "Usage: vulnbench" in output and "doctor" in output
    assert not workspace.state.exists()


def test_six_steps_run_a_matrix_and_give_a_command_that_is_the_same_run(provider):
    with terminal() as screen:
        screen.tick("1/6 Models", "mock", "local:one:latest")
        screen.tick("2/6 Targets", "demo")
        screen.tick("3/6 Conditions", "B3")
        screen.choose("4/6 Run scope", "Smoke")
        screen.answer("Files in the sample:", "0")
        screen.answer("at least one file", "4")
        screen.answer("Seed:", "7")
        screen.tick("5/6 Knobs", "max_file_bytes")
        screen.answer("max_file_bytes:", "50000")
        for words in ("6/6 Confirm", "Preflight", "Plan: 2 cell(s), on a sample of 4 files.", "Estimate"):
            screen.see(words)
        screen.answer("Run it?")
        screen.see("95% interval")
        assert screen.end() == 0
    assert "semgrep_ruleset" not in screen.text
    assert command_in(screen) == shlex.split(
        "run --target demo --condition B3 --model mock local:one:latest --sample 4 --sample-seed 7 "
        """--config '{"max_file_bytes": 50000}'"""
    )
    stored = "select model, status, evaluation_id from scorecards order by model"
    before = sql(stored)
    assert [row[:2] for row in before] == [("local:one:latest", "complete"), ("mock", "complete")]
    vulnbench(*command_in(screen))
    assert (sql(stored), len(provider.asked)) == (before, 4)


def test_a_paid_run_asks_for_its_key_shows_its_cost_and_needs_a_yes(provider, workspace):
    write_files(workspace.resources, {"prices.toml": '["api:anthropic:one"]\ninput = 100\noutput = 100\n'})
    with terminal() as screen:
        screen.tick("1/6 Models", "Type")
        screen.answer("Model specs", "api:anthropic:one")
        screen.tick("2/6 Targets", "demo")
        screen.tick("3/6 Conditions", "B3")
        screen.choose("4/6 Run scope", "Full")
        screen.tick("5/6 Knobs")
        screen.answer("ANTHROPIC_API_KEY for this run only", KEY)
        screen.answer("Most US dollars", "$2.50")
        screen.answer("Run it? (y/N)")
        assert screen.end() == 1
    assert re.search(r"Total +48 .*\$[1-9]", screen.text)
    assert command_in(screen)[-2:] == ["--budget", "2.5"]
    assert provider.asked == [] and KEY not in screen.text
    assert not any(KEY.encode() in path.read_bytes() for path in workspace.root.rglob("*") if path.is_file())


def test_an_app_is_found_on_the_spot_and_unreachable_rules_are_replaced(suite, workspace, tmp_path):
    copy = suite.source.parent
    suite.labels.rename(copy / "expectedresults-0.1.csv")
    commit_files(copy, {})
    with terminal() as screen:
        screen.tick("1/6 Models")
        screen.tick("2/6 Targets", "BenchmarkPython")
        for folder in (tmp_path / "not there", copy):
            screen.choose("Where is BenchmarkPython? (enter", "Point at")
            screen.answer("Folder:", str(folder))
        screen.tick("3/6 Conditions", "B1")
        screen.choose("4/6 Run scope", "Full")
        screen.tick("5/6 Knobs")
        screen.answer("Set semgrep_ruleset to builtin?", "y")
        screen.answer("Run it?", "n")
        assert screen.end() == 1
    assert "does not exist" in screen.text and "Model alone" not in screen.text
    assert declared_targets(workspace)["BenchmarkPython"].source == copy
    assert command_in(screen)[-4:] == ["--condition", "B1", "--config", '{"semgrep_ruleset": "builtin"}']
    assert not workspace.database.exists()


def test_a_judge_an_address_and_a_secret_are_asked_for_where_they_are_needed(
    workspace, dead_url, monkeypatch
):
    monkeypatch.setenv("PATH", "")  # no Docker to offer
    files = {
        "set.json": json.dumps([project("vault")]),
        "vault/Vault.sol": "contract Vault {}",
        "partitions/targets.toml": '[vault]\nsource = "vault"\nground_truth = "set.json"',
    }
    write_files(workspace.root, files)
    with terminal() as screen:
        screen.tick("1/6 Models", "mock")
        screen.tick("2/6 Targets", "vault")
        screen.answer("Model spec of the judge:")
        screen.tick("3/6 Conditions", "B2")
        screen.answer("Address of the running vault", dead_url)
        screen.tick("5/6 Knobs", "zap_url", "zap_api_key")
        screen.answer("zap_url:", dead_url)
        screen.answer("zap_api_key (it is not saved):", KEY)
        screen.choose("1 problem(s) remain.", "Cancel")
        assert screen.end() == 1
    assert command_in(screen)[5:] == [
        "--url",
        dead_url,
        "--judge",
        "mock",
        "--config",
        f'{{"zap_url": "{dead_url}"}}',
    ]
    assert KEY not in screen.text


@pytest.mark.parametrize(("words", "question", "key"), [([], "1/6", "q"), (["targets"], "Apps to", CTRL_C)])
def test_a_cancel_leaves_nothing(words, question, key, workspace):
    with terminal(*words) as screen:
        screen.see(question)
        screen.press(key)
        assert screen.end() == 1
    assert "Cancelled." in screen.text and "Traceback" not in screen.text
    assert not workspace.state.exists()


def test_the_targets_menu_asks_again_after_a_clone_that_failed(workspace, tmp_path, monkeypatch):
    commit_files(tmp_path / "other", {"a.sol": ""})
    redirect = {"COUNT": "1", "KEY_0": f"url.{tmp_path / 'other'}.insteadOf"}
    for name, value in (redirect | {"VALUE_0": catalog().apps["litmus"].repository}).items():
        monkeypatch.setenv(f"GIT_CONFIG_{name}", value)
    with terminal("targets") as screen:
        screen.tick("Apps to install", "litmus")
        screen.choose("Where is litmus?", "Clone its pinned")
        screen.see("has no commit")
        screen.choose("Where is litmus?", "Skip")
        assert screen.end() == 1
    assert declared_targets(workspace) == {}


def test_doctor_runs_a_remedy_after_a_yes_and_checks_again(provider, tmp_path, monkeypatch):
    """The stand-in for `ollama pull` leaves a mark, and the server then lists the model."""
    mark = tmp_path / "pulled"
    write_files(tmp_path, {"ollama": f'#!/bin/sh\necho "$@" > "{mark}"\n'})
    (tmp_path / "ollama").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    with terminal("doctor", "--condition", "B3", "--model", "local:three") as screen:
        screen.see("Run `ollama pull three`?")
        assert not mark.exists()
        provider.models["three"] = "digest-3"
        screen.press("y" + ENTER)
        assert screen.end() == 0
    assert mark.read_text() == "pull three\n"
