"""`vulnbench score` on 100,000 findings, against `json.load` of the same file.

Times are CPU seconds. Start-up is the time that the same command takes on a report of one finding.
"""

import json
import os
import random
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

from benchmarks.ratio import Ratio, seconds
from vulnbench_dagster.core.settings import Settings
from vulnbench_dagster.core.targets import Target
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.engine.context import Context
from vulnbench_dagster.imports.storing import score_submission, store_submission
from vulnbench_dagster.imports.submissions import submit_to_target

SMALL, LARGE = 10_000, 100_000
FILES = 2_000
TRIES = 2
CWES = (22, 78, 79, 89, 90, 327, 328, 330, 501, 614)
LOAD = "import json, sys; json.load(open(sys.argv[1], encoding='utf-8'))"

Alarm = tuple[str, int, int]


def _file(number: int) -> str:
    return f"src/main/java/org/example/module{number % 40}/Case{number:05}.java"


def _alarms(count: int) -> list[Alarm]:
    draw = random.Random(count)
    return [(_file(draw.randrange(FILES)), draw.randint(1, 400), draw.choice(CWES)) for _ in range(count)]


def _semgrep(alarms: list[Alarm]) -> object:
    """With the fields of a trimmed real report. A full one takes `json.load` longer, and us hardly."""
    results = [
        {
            "check_id": f"java.lang.security.audit.rule-{cwe}",
            "path": f"/build/{file}",
            "start": {"line": line, "col": 9, "offset": line * 40},
            "end": {"line": line + 1, "col": 77, "offset": line * 40 + 108},
            "extra": {
                "message": f"Request data reaches a sensitive call on line {line}.",
                "metadata": {
                    "confidence": "MEDIUM",
                    "category": "security",
                    "cwe": [f"CWE-{cwe}: Improper Neutralization of Special Elements"],
                    "owasp": ["A01:2017 - Injection", "A03:2021 - Injection"],
                },
                "severity": "WARNING",
                "fingerprint": "requires login",
                "lines": "requires login",
                "validation_state": "NO_VALIDATOR",
                "engine_kind": "OSS",
            },
        }
        for file, line, cwe in alarms
    ]
    return {"version": "1.190.0", "results": results, "errors": []}


def _sarif(alarms: list[Alarm]) -> object:
    """With the fields that Bandit writes."""
    rules = [
        {"id": f"R{cwe}", "properties": {"tags": ["security", f"external/cwe/cwe-{cwe}"]}} for cwe in CWES
    ]
    results = [
        {
            "message": {"text": f"Request data reaches a sensitive call on line {line}."},
            "locations": [
                {
                    "physicalLocation": {
                        "region": {
                            "snippet": {"text": "run(query + value);\n"},
                            "startLine": line,
                            "endLine": line,
                            "startColumn": 11,
                            "endColumn": 56,
                        },
                        "artifactLocation": {"uri": file},
                        "contextRegion": {
                            "snippet": {"text": "value = read();\nrun(query + value);\nreturn;\n"},
                            "startLine": line,
                            "endLine": line + 2,
                        },
                    }
                }
            ],
            "properties": {"issue_confidence": "LOW", "issue_severity": "MEDIUM"},
            "ruleId": f"R{cwe}",
            "ruleIndex": CWES.index(cwe),
        }
        for file, line, cwe in alarms
    ]
    return {
        "version": "2.1.0",
        "runs": [{"tool": {"driver": {"name": "T", "rules": rules}}, "results": results}],
    }


def _suite() -> str:
    rows = (f"Case{n:05},kind{n % 10},{n % 3 > 0},{CWES[n % 10]}\n" for n in range(FILES))
    return "name,category,real,cwe\n" + "".join(rows)


def _located() -> str:
    return "cwe,location\n" + "".join(f"{CWES[n % 10]},{_file(n)}:{n % 400 + 1}\n" for n in range(FILES))


def _command(*arguments: str | Path, folder: Path) -> float:
    before = os.times()
    seconds(*arguments, env={"VULNBENCH_WORKSPACE": mkdtemp(dir=folder)})
    after = os.times()
    return after.children_user + after.children_system - before.children_user - before.children_system


def _pipeline(report: Path, labels: Path) -> float:
    """What the command's assets do, without the start-up whose noise would drown a small report."""
    target = Target(name="app", ground_truth=labels)
    context = Context(Workspace(Path(mkdtemp(dir=report.parent))), Settings(), {target.name: target})
    started = time.process_time()
    for submission in submit_to_target(context, target.name, report, None):
        store_submission(context, submission)
        score_submission(context, submission)
    return time.process_time() - started


def _ratios(name: str, write: Callable[[list[Alarm]], object], labels: str, folder: Path) -> Iterator[Ratio]:
    truth = folder / "labels.csv"
    truth.write_text(labels)
    reports = {count: folder / f"report-{count}.json" for count in (1, SMALL, LARGE)}
    for count, report in reports.items():
        report.write_text(json.dumps(write(_alarms(count))))

    def least(count: int, *before: str, after: tuple[str | Path, ...] = ()) -> float:
        return min(_command(*before, reports[count], *after, folder=folder) for _ in range(TRIES))

    score, against = ("-m", "vulnbench_dagster", "score"), ("--ground-truth", truth)
    start_up = least(1, *score, after=against)
    work = least(LARGE, *score, after=against) - start_up
    load = least(LARGE, "-c", LOAD) - least(1, "-c", LOAD)
    detail = f"{work:.2f} s after {start_up:.2f} s of start-up; json.load {load:.2f} s"
    yield Ratio(f"{name}: 100,000 findings, over json.load", work / load, 10, detail=detail)

    small, large = (min(_pipeline(reports[count], truth) for _ in range(TRIES)) for count in (SMALL, LARGE))
    # Linear growth gives 10, and quadratic growth 100.
    detail = f"{large:.2f} s and {small:.2f} s"
    yield Ratio(f"{name}: 100,000 findings, over 10,000", large / small, 13, detail=detail)


def measure() -> Iterator[Ratio]:
    with TemporaryDirectory() as folder:
        yield from _ratios("SARIF on an OWASP suite", _sarif, _suite(), Path(folder))
        yield from _ratios("Semgrep JSON on located labels", _semgrep, _located(), Path(folder))
