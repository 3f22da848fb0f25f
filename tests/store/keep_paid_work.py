"""Writes `released/paid-work-1.tar.gz`: a workspace in which release 0.1 has done every kind of paid work.

`python -m tests.store.keep_paid_work CHECKOUT` takes a checkout of that release.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.store.keep_workspace import LEFT_OUT, RELEASED, TARGETS
from tests.support.audits import project
from tests.support.provider import FakeProvider
from tests.support.suites import make_suite

TOOLS = """
[paid]
command = ["resources/tool.sh", "{source}"]
pass_env = ["TALLY"]

[agent]
command = ["resources/tool.sh", "{source}", "{model}"]
pass_env = ["TALLY"]
"""
SCRIPT = """#!/bin/sh
echo ran >> "$TALLY"
printf 'file,line,cwe\\n%s,2,89\\n' "$(ls | head -1)"
"""
ASKING = "B3 C1 A1 A2 A3 A5 A6 A7 A8 A9"
RULES = '--config {"semgrep_ruleset":"builtin"}'
COMMANDS = [
    f"run --target suite --no-blind --condition paid agent B1 {ASKING} --model local:one {RULES}",
    "run --target suite --condition B3 --model api:anthropic:one api:openai:one --repeats 2",
    "run --target kiln --condition B3 --model api:openai:one --judge api:anthropic:two",
]
IN_THE_RELEASE = """
import json, sys
from pathlib import Path
from tests.store.keep_workspace import all_rows
from tests.support.commands import vulnbench
for words in json.loads(sys.argv[1]):
    vulnbench(*words)
Path(sys.argv[2]).write_text(json.dumps(all_rows()))
"""


def declare(root):
    make_suite(root / "suite").semgrep_report(root / "scan.json")
    files = {
        "kiln/Kiln.sol": "contract Kiln { function pay() public { payable(0).transfer(1); } }",
        "audits.json": json.dumps([project("kiln", ["high", "low"])]),
        "partitions/targets.toml": TARGETS,
        "resources/tools.toml": TOOLS,
        "resources/tool.sh": SCRIPT,
    }
    for name, text in files.items():
        (root / name).parent.mkdir(exist_ok=True)
        (root / name).write_text(text)
    (root / "resources/tool.sh").chmod(0o755)


def write(release, root):
    declare(root)
    commands = [each.split() for each in [*COMMANDS, f"score {root}/scan.json --target suite --tool theirs"]]
    with FakeProvider() as server:
        own = {"PYTHONPATH": release, "VULNBENCH_WORKSPACE": str(root), "TALLY": os.devnull}
        words = [sys.executable, "-c", IN_THE_RELEASE, json.dumps(commands), root / "rows.json"]
        subprocess.run(words, cwd=release, env=os.environ | server.environment | own, check=True)
    (root / "server.txt").write_text(server.url)
    (root / "vulnbench.duckdb").unlink()
    for name in LEFT_OUT:
        shutil.rmtree(root / ".vulnbench" / name, ignore_errors=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        write(sys.argv[1], Path(folder))
        shutil.make_archive(RELEASED / "paid-work-1", "gztar", folder)
