"""Small repositories with a bug and its fix, and detectors whose verdicts on them are known."""

import re
import sys

import tomlkit

from tests.support.provider import found
from tests.support.repositories import commit_files, git
from vulnbench_dagster.core.targets import Target

BUG = 'db.execute("SELECT " + q)'
FIX = 'db.execute("SELECT ?", [q])'
_SCANNER = """import json, pathlib, sys
source, output, wanted = pathlib.Path(sys.argv[1]), *sys.argv[2:4]
results = [
    {"check_id": "r", "path": str(path.relative_to(source)), "start": {"line": number},
     "extra": {"metadata": {"cwe": "CWE-89"}}}
    for path in source.rglob("*.py")
    for number, line in enumerate(path.read_text().splitlines(), 1)
    if wanted in line
]
json.dump({"results": results}, open(output, "w"))
"""


def module(call, name="find", above=0):
    """The call is on line 32, below `above` more lines."""
    padding = [f"{name}_{number} = {number}" for number in range(30 + above)]
    return "\n".join([*padding, f"def {name}(q):", f"    return {call}", ""])


def plain_fix(folder, name="find", **more):
    """Two more commits in `folder`. Returns their `[[pair]]` table."""
    before = commit_files(folder, {f"{name}.py": module(BUG, name), "util.py": "x = 1\n"})
    after = commit_files(folder, {f"{name}.py": module(FIX, name)})
    return {"id": name, "repository": str(folder), "vulnerable": before, "fixed": after, "cwes": [89]} | more


def telling_fix(folder):
    """It moves and renames the file, shifts the bug by 25 lines, and says in every way that it is a fix."""
    files = {"app/db.py": module(BUG), "app/util.py": "x = 1\n", "tests/test_db.py": "old = 1\n"}
    before = commit_files(folder, files | {"CHANGELOG.md": "1.0\n"})
    (folder / "lib").mkdir()
    git(folder, "mv", "app/db.py", "lib/safe_queries.py")
    fixed = module(f"{FIX}  # TELLS: fixes CVE-2031-1234", above=25) + f'SEEN = "CVE-2031-1234 {before}"\n'
    told = {"tests/test_db.py": "TELLS = 1\n", "tests/test_new.py": "TELLS = 2\n", "CHANGELOG.md": "TELLS\n"}
    after = commit_files(folder, {"lib/safe_queries.py": fixed} | told)
    commits = {"vulnerable": before, "fixed": after}
    return {"id": "CVE-2031-1234", "repository": str(folder), **commits, "cwes": [89]}


def pairs_target(folder, *pairs):
    (folder / "pairs.toml").write_text(tomlkit.dumps({"pair": list(pairs)}))
    return Target(name="fixes", ground_truth=folder / "pairs.toml")


def declare_scanners(workspace, **wanted):
    """For each name, a tool that flags every line which holds its text."""
    workspace.resources.mkdir(exist_ok=True)
    (workspace.resources / "lines.py").write_text(_SCANNER)
    command = [sys.executable, "-S", "resources/lines.py", "{source}", "{output}"]
    tools = {name: {"command": [*command, text]} for name, text in wanted.items()}
    (workspace.resources / "tools.toml").write_text(tomlkit.dumps(tools))


def flags_the_bug(asked):
    """A script for the fake provider."""
    lines = re.findall(rf"^ *(\d+)\| .*{re.escape(BUG)}", asked.prompt, re.MULTILINE)
    return {"findings": [found(89, int(line)) for line in lines]}
