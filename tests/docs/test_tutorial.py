import re
import shlex
import subprocess

from tests.support.commands import sql, vulnbench
from tests.support.needs import ROOT

PAGE = (ROOT / "docs/tutorial.md").read_text(encoding="utf-8")


def test_its_commands_print_what_it_shows(workspace, monkeypatch):
    monkeypatch.chdir(workspace.root)
    printed = ""
    for block in re.findall(r"(?s)```sh\n(.*?)```", PAGE):
        subprocess.run(re.sub(r"(?m)^vulnbench .*", "", block), shell=True, check=True)
        for command in re.findall(r"(?m)^vulnbench (.*)", block):
            printed += vulnbench(*shlex.split(command)).out
    shown = [line for block in re.findall(r"(?s)```text\n(.*?)```", PAGE) for line in block.splitlines()]
    assert [line for line in shown if " ".join(line.split()) not in " ".join(printed.split())] == []
    assert re.search(r"as in `(\w+)`", PAGE)[1] in printed
    assert sql("SELECT status FROM leaderboard WHERE condition = 'terse'") == [("complete",)]
