"""Small reports and labels, and scoring the one against the other without Dagster."""

import json

from tests.support.commands import vulnbench
from vulnbench_dagster.core.settings import Settings
from vulnbench_dagster.core.targets import Target
from vulnbench_dagster.engine.context import Context
from vulnbench_dagster.imports.storing import score_submission, store_submission
from vulnbench_dagster.imports.submissions import submit_to_target


def saved(path, content):
    """Text as it is, and anything else as JSON."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes((content if isinstance(content, str) else json.dumps(content)).encode())
    return path


def semgrep_result(path, line, cwe, **extra):
    named = [f"CWE-{each}: words" for each in (cwe if isinstance(cwe, list) else [cwe]) if each]
    return {
        "check_id": "rule",
        "path": path,
        "start": {"line": line},
        "end": {"line": line},
        "extra": {"message": "tainted", "severity": "ERROR", "metadata": {"cwe": named}, **extra},
    }


def semgrep_report(*alarms, **fields):
    """Each alarm is a path, a line and a CWE."""
    return {
        "version": "1.190.0",
        "results": [semgrep_result(*each) for each in alarms],
        "errors": [],
    } | fields


def realvuln_entry(id="v1", file="a/x.py", lines=(20, 22), cwes=(89,), real=True, **fields):
    return {
        "id": id,
        "is_vulnerable": real,
        "vulnerability_class": "sql_injection",
        "primary_cwe": f"CWE-{cwes[0]}",
        "acceptable_cwes": [f"CWE-{cwe}" for cwe in cwes],
        "file": file,
        "location": {"start_line": lines[0], "end_line": lines[-1]},
        "severity": "high",
    } | fields


def realvuln_labels(*entries, app="shop"):
    return {"repo_id": app, "findings": list(entries or [realvuln_entry()])}


def score_report(workspace, report, labels, *, tool=None, policy=None, **target):
    """What the assets of `vulnbench score` do. Returns a result for each repeat and tool."""
    targets = {"app": Target(name="app", ground_truth=labels, **target)}
    context = Context(workspace, Settings(policy=policy), targets)
    return stored_and_scored(
        context, submit_to_target(context, "app", report, tool, narrow="source" in target)
    )


def stored_and_scored(context, submissions):
    for each in submissions:
        store_submission(context, each)
    return [score_submission(context, each) for each in submissions]


def scored(workspace, *arguments, expect=0):
    """Runs a command with `-o`. Returns its records, and how it ended."""
    output = workspace.root / "scores.json"
    ended = vulnbench(*arguments, "-o", output, expect=expect)
    return json.loads(output.read_text()), ended


def figures(record, names="tp fp fn tn"):
    return tuple(round(record["metrics"][name], 6) for name in names.split())
