import json
import re

from tests.support.commands import vulnbench
from tests.support.provider import Status, found
from tests.support.suites import number_in
from vulnbench_dagster.plumbing import markdown

HOSTILE = "red\x1b[31m bell\x07 back\x08 over\rwritten \x9b2J \u202egnp.exe"
CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202e]")


def test_markdown_holds_no_control_character():
    assert not CONTROL.search(markdown.table(["message"], [[HOSTILE]]))


def test_control_characters_from_a_model_reach_no_command_s_output(suite, provider, tmp_path):
    def script(asked):
        claim = found(89, 2, title=HOSTILE, description=HOSTILE)
        return Status(400, HOSTILE) if number_in(asked.prompt) == 2 else {"findings": [claim]}

    provider.script = script
    vulnbench("targets", "add", "suite", *suite.flags)
    commands = [
        "run --target suite --condition B3 --model local:one mock",
        "leaderboard",
        "status --condition B3 --model local:one",
        "compare B3,local:one B3,mock",
        f"gate B3,local:one --baseline B3,mock --summary {tmp_path}/gate.md",
        f"report -o {tmp_path}/report.md",
        *(f"export {name} -o {tmp_path}/{name}.csv" for name in ("findings", "units", "model_calls")),
    ]
    shown = {}
    for command in commands:
        ended = vulnbench(*command.split(), expect=None)
        assert ended.code < 2, ended.err
        shown[command] = ended.out + ended.err
    for name in ("gate.md", "report.md", "findings.csv", "units.csv", "model_calls.csv"):
        shown[name] = (tmp_path / name).read_bytes().decode().replace("\r\n", "\n")
    assert "bell" in shown[commands[0]] and "bell" in shown["findings.csv"]
    assert [name for name, text in shown.items() if CONTROL.search(text)] == []


def test_control_characters_of_a_finding_reach_no_terminal_or_csv_and_are_stored(suite, tmp_path):
    finding = {"check_id": HOSTILE, "path": "case_001.py", "extra": {"message": HOSTILE}}
    errors = [{"path": "case_002.py", "type": "Timeout", "message": HOSTILE}]
    (tmp_path / "report.json").write_text(json.dumps({"results": [finding], "errors": errors}))
    scored = vulnbench("score", tmp_path / "report.json", *suite.flags, expect=None)
    query = "SELECT message, [rule_id] FROM findings"
    shown = [vulnbench("sql", query, "--format", each).out for each in ("table", "csv")]
    assert all("bell" in each for each in shown)
    assert not CONTROL.search("".join([scored.out, scored.err, *shown]))
    assert json.loads(vulnbench("sql", query, "--format", "json").out)[0]["message"] == HOSTILE
