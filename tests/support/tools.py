"""A workspace with a small declared tool, written in Python."""

import json
import sys

import tomlkit

from vulnbench_dagster.conditions import conditions
from vulnbench_dagster.conditions.workbench import Workbench
from vulnbench_dagster.core.knobs import SampleKnobs
from vulnbench_dagster.core.source import View
from vulnbench_dagster.core.workspace import Workspace

PRELUDE = """import json, os, sys
source, output = sys.argv[1:3]
def report(*files, message="", **more):
    results = [{"check_id": "r", "path": p, "extra": {"message": message}} for p in files]
    json.dump({"results": results, **more}, open(output, "w"))
"""


class Shop:
    """A workspace whose source folder also holds the labels, and one declared tool."""

    def __init__(self, root):
        self.workspace = Workspace(root)
        self.workspace.resources.mkdir()
        (root / "src/lib").mkdir(parents=True)
        for name in ("a.py", "lib/a.py", "labels.csv"):
            (root / "src" / name).write_text("x = 1\n")
        self.bench = Workbench(self.workspace, SampleKnobs(), View(root / "src", ("a.py", "lib/a.py")))

    def declare(self, toml):
        (self.workspace.resources / "tools.toml").write_text(toml)
        return conditions(self.workspace)

    def tool(self, script, *more, **keys):
        (self.workspace.resources / "mine.py").write_text(PRELUDE + script)
        keys = {"command": [sys.executable, "-S", "resources/mine.py", "{source}", "{output}", *more]} | keys
        return self.declare(tomlkit.dumps({"mine": keys}))["mine"]

    def detect(self, script, *more, **keys):
        return self.tool(script, *more, **keys).detect(self.bench)

    def seen(self, expression, *more, **keys):
        """What the tool's process makes of a Python expression."""
        [finding] = self.detect(f"report('a.py', message=json.dumps({expression}))", *more, **keys).findings
        return json.loads(finding.message)
