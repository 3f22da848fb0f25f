"""Small OWASP-style suites, and running cells on them without Dagster."""

import json
from dataclasses import dataclass
from pathlib import Path

from vulnbench_dagster.core.settings import Settings
from vulnbench_dagster.core.targets import Target
from vulnbench_dagster.engine.cells import evaluate_cell, score_cell
from vulnbench_dagster.engine.context import Context
from vulnbench_dagster.engine.plan import plan

KINDS = (("sqli", 89, "db.execute"), ("cmdi", 78, "os.system"))


@dataclass
class Suite:
    """Case n is `case_<n>.py` and holds `page_<n>`. Odd cases are real; categories alternate in pairs."""

    source: Path
    labels: Path
    size: int

    @property
    def flags(self):
        return ["--source", self.source, "--ground-truth", self.labels]

    @property
    def target(self):
        return Target(name="suite", source=self.source, ground_truth=self.labels)

    def semgrep_report(self, path):
        """A report that flags every case with its CWE, for `--scan-in`."""
        results = [
            {
                "check_id": "rule",
                "path": f"case_{number:03}.py",
                "start": {"line": 2},
                "extra": {"message": "tainted", "metadata": {"cwe": f"CWE-{cwe_of(number)}"}},
            }
            for number in range(1, self.size + 1)
        ]
        path.write_text(json.dumps({"results": results}))
        return path


def cwe_of(number):
    return KINDS[(number - 1) // 2 % 2][1]


def number_in(prompt):
    """Which case a prompt is about, also when it is blinded."""
    return int(prompt.partition("def page_")[2].partition("(")[0])


def make_suite(folder, size=8):
    source = folder / "source"
    source.mkdir(parents=True)
    rows = ["# test name, category, real vulnerability, cwe"]
    for number in range(1, size + 1):
        category, cwe, sink = KINDS[(number - 1) // 2 % 2]
        value = 'request.args["q"]' if number % 2 else '"fixed"'
        (source / f"case_{number:03}.py").write_text(f"def page_{number}():\n    {sink}({value})\n")
        rows.append(f"case_{number:03},{category},{str(bool(number % 2)).lower()},{cwe}")
    (folder / "expected.csv").write_text("\n".join(rows) + "\n")
    return Suite(source, folder / "expected.csv", size)


def run_cell(workspace, target, condition, model=None, knobs=None, **settings):
    """What the findings and scorecard assets do, for one cell. Returns its first result."""
    context = Context(workspace, Settings(knobs=knobs or {}, **settings), {target.name: target})
    [cell] = plan(context, [target.name], [model] if model else [], [condition])
    evaluate_cell(context, cell)
    return score_cell(context, cell)[0]


def counts(result):
    return tuple(result.scorecard.metrics[name] for name in ("tp", "fp", "fn", "tn"))
