import subprocess
import sys

from vulnbench_dagster.importers import parse_report
from vulnbench_dagster.importers.base import Document


def test_a_report_of_the_real_program(tmp_path):
    (tmp_path / "risky.py").write_text("import os\n\nos.system(input())\neval(input())  # nosec\n")
    (tmp_path / "broken.py").write_text("def (:\n")
    command = [sys.executable, "-m", "bandit", "-q", "-r", ".", "-f", "json"]
    output = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=300).stdout
    report = parse_report(Document("bandit", output))
    assert [(f.file, f.line, f.cwes, f.rule_id, f.severity) for f in report.findings] == [
        ("./risky.py", 3, (78,), "B605", "high")
    ]
    assert (report.tool, report.suppressed) == ("bandit", 1)
    assert [(each.unit, each.status) for each in report.problems] == [("./broken.py", "failed")]


def test_an_empty_report_is_still_bandits():
    text = '{"errors": [], "generated_at": "2026", "metrics": {"_totals": {}, "a.py": {}}, "results": []}'
    report = parse_report(Document("bandit", text))
    assert (report.tool, report.findings, report.scanned) == ("bandit", [], ("a.py",))
