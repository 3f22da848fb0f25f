"""Fills a workspace with stored results, without Dagster."""

import json

from tests.support.commands import vulnbench
from tests.support.imports import stored_and_scored
from tests.support.needs import shared_data
from tests.support.suites import cwe_of
from vulnbench_dagster.core.settings import Settings
from vulnbench_dagster.core.targets import Target
from vulnbench_dagster.corpora.targets import remember
from vulnbench_dagster.engine.context import Context
from vulnbench_dagster.imports.submissions import submit_to_target


def imported(workspace, target, report, tool, policy=None):
    """What `vulnbench score` does."""
    remember(workspace, target)
    context = Context(workspace, Settings(policy=policy), {target.name: target})
    return stored_and_scored(context, submit_to_target(context, target.name, report, tool))


def flagging(workspace, suite, tool, cases, *, name="suite", policy=None, message="tainted", errors=()):
    """A tool's report that flags these cases of a suite."""
    results = [
        {
            "check_id": "rule",
            "path": f"case_{number:03}.py",
            "start": {"line": 2},
            "extra": {"message": message, "metadata": {"cwe": f"CWE-{cwe_of(number)}"}},
        }
        for number in cases
    ]
    report = suite.labels.with_name("report.json")
    report.write_text(json.dumps({"results": results, "errors": list(errors)}))
    return imported(workspace, suite.target.model_copy(update={"name": name}), report, tool, policy)


def semgrep_and_zap(workspace):
    folder = shared_data("owasp-java")
    target = Target(name="java", ground_truth=folder / "expectedresults-1.2.csv")
    imported(workspace, target, shared_data("owasp-java/semgrep-1.190.json"), "semgrep")
    imported(workspace, target, folder / "Benchmark_1.2-ZAPweekly-20160905.xml", "zap")


def realvuln(workspace, apps):
    """Semgrep on these apps, and three runs of a model on pygoat."""
    folder = shared_data("realvuln")
    for app in apps:
        target = Target(name=app, ground_truth=folder / "ground-truth" / f"realvuln-{app}")
        for tool in sorted((folder / "scan-results" / f"realvuln-{app}").iterdir()):
            imported(workspace, target, tool, tool.name, "realvuln")


def written(folder, *arguments, expect=0):
    """The JSON that a command writes to `-o`, and how it ended."""
    ended = vulnbench(*arguments, "-o", folder / "out.json", expect=expect)
    return json.loads((folder / "out.json").read_text()), ended
