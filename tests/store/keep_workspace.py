"""Writes `released/format-N.zip`: a workspace with results of each kind, and its rows as JSON.

Run it once for each new format, with forge on PATH: `python -m tests.store.keep_workspace`.
Never write an existing one again: it stands for what users have stored.
"""

import json
import os
import shutil
import tempfile
from pathlib import Path

from tests.support.audits import project
from tests.support.commands import vulnbench
from tests.support.suites import make_suite
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.plumbing.segments import seal, segments
from vulnbench_dagster.store.format import FORMAT_VERSION
from vulnbench_dagster.store.schema import relations

RELEASED = Path(__file__).parent / "released"
TARGETS = """
[suite]
source = "suite/source"
ground_truth = "suite/expected.csv"

[kiln]
source = "kiln"
ground_truth = "audits.json"
"""
# These are rebuilt, or tell of the machine that wrote them.
LEFT_OUT = ("dagster", "generations", "locks", "running")
# These follow from the others, and from the release that reads them.
DERIVED = ("cell_states", "leaderboard", "standings")


def all_rows():
    return {
        name: json.loads(vulnbench("sql", f"FROM {name}", "--format", "json").out) for name in relations()
    }


def fill(workspace):
    root = workspace.root
    suite = make_suite(root / "suite")
    (root / "suite/source/case_008.py").write_bytes(b"\0")
    (root / "kiln").mkdir()
    (root / "kiln/Kiln.sol").write_text("contract Kiln { function pay() public { payable(0).transfer(1); } }")
    (root / "audits.json").write_text(json.dumps([project("kiln", ["high", "low"])]))
    workspace.partitions.mkdir()
    (workspace.partitions / "targets.toml").write_text(TARGETS)
    scan = suite.semgrep_report(root / "scan.json")
    mock = ("--model", "mock")
    rules = ("--config", {"semgrep_ruleset": "builtin"})
    vulnbench("run", "--target", "suite", "--condition", "B1", "B2", "C1", *mock, *rules, expect=1)
    vulnbench("run", "--target", "suite", "--condition", "B3", *mock, "--repeats", 2, expect=1)
    vulnbench("run", "--target", "kiln", "--condition", "B3", *mock, "--judge", "mock")
    vulnbench("score", scan, "--target", "suite", "--tool", "theirs")
    vulnbench("rescore", "--target", "suite", "--policy", "strict", expect=1)
    vulnbench("verify", "--target", "demo-contracts")


if __name__ == "__main__":
    workspace = Workspace(Path(tempfile.gettempdir(), "workspace"))
    workspace.root.mkdir()
    os.environ["VULNBENCH_WORKSPACE"] = str(workspace.root)
    fill(workspace)
    seal(segments(workspace.state / "journal", "*/*.jsonl")[0], workspace.folder("drafts"))
    kept = {name: rows for name, rows in all_rows().items() if rows and name not in DERIVED}
    (workspace.root / "rows.json").write_text(json.dumps(kept))
    workspace.database.unlink()
    for name in LEFT_OUT:
        shutil.rmtree(workspace.state / name)
    (workspace.state / "standings.json").unlink(missing_ok=True)
    shutil.make_archive(RELEASED / f"format-{FORMAT_VERSION}", "zip", workspace.root)
    shutil.rmtree(workspace.root)
