import json
import re

from tests.support.commands import vulnbench
from vulnbench_dagster.plumbing import markdown

HOSTILE = "red\x1b[31m bell\x07 back\x08 over\rwritten \x9b2J \u202egnp.exe"
CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202e]")


def test_markdown_holds_no_control_character():
    assert not CONTROL.search(markdown.table(["message"], [[HOSTILE]]))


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
