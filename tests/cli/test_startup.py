import subprocess
import sys

import pytest


@pytest.mark.parametrize("arguments", [["--help"], ["list"], ["sql", "SELECT 1"]])
def test_light_commands_import_neither_dagster_nor_a_model_sdk(arguments):
    command = [sys.executable, "-X", "importtime", "-m", "vulnbench_dagster", *arguments]
    ended = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in ended.stderr.splitlines()}
    assert "cyclopts" in imported
    assert not imported & {"dagster", "anthropic", "openai", "ollama"}
