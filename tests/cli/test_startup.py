import subprocess
import sys

import pytest

from tests.support.commands import vulnbench


@pytest.mark.parametrize("arguments", [["--help"], ["list"], ["sql", "SELECT 1"]])
def test_light_commands_import_neither_dagster_nor_a_model_sdk(arguments):
    command = [sys.executable, "-X", "importtime", "-m", "vulnbench_dagster", *arguments]
    ended = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in ended.stderr.splitlines()}
    assert "cyclopts" in imported
    assert not imported & {"dagster", "anthropic", "openai", "ollama"}


def test_the_kept_listing_follows_the_declared_tools(workspace):
    first = vulnbench("list").out
    assert "semgrep_ruleset" in first and vulnbench("list").out == first
    workspace.resources.mkdir()
    (workspace.resources / "tools.toml").write_text('[mine]\ncommand = ["mine", "{source}", "{output}"]\n')
    assert "mine" in vulnbench("list").out.split()
