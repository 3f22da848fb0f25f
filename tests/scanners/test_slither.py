import json
from subprocess import CompletedProcess

import pytest

from tests.support.needs import program
from vulnbench_dagster.core.errors import BadInput, CellFailed, NotApplicable
from vulnbench_dagster.core.source import View
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.scanners import slither
from vulnbench_dagster.scanners.base import ScanJob
from vulnbench_dagster.scanners.foundry import Project
from vulnbench_dagster.scanners.slither import Slither, SlitherKnobs

PRAGMA = "pragma solidity ^0.8.0;\n"
END = "function end() public { selfdestruct(payable(msg.sender)); }"
OLD = "pragma solidity ^0.3.0;\ncontract Old {}"


def job(root, files, shown):
    for path, text in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(text)
    return ScanJob(Workspace(root), SlitherKnobs(), View(root, shown))


def careless(name):
    return f"contract {name} {{\n// slither-disable-next-line suicidal\n {END}\n}}"


def test_a_file_that_does_not_compile_costs_only_its_own_unit(tmp_path):
    program("slither")
    files = {
        "src/A.sol": PRAGMA + 'import "./Base.sol"; import "@dep/Dep.sol";\n' + careless("A"),
        "src/Base.sol": PRAGMA + careless("Base"),
        "src/Old.sol": OLD,
        "lib/dep/Dep.sol": PRAGMA + careless("Dep"),
        "test/A.t.sol": "never compiled",
        "foundry.toml": '[profile.default]\nremappings = ["@dep/=lib/dep/"]',
    }
    report, raw = Slither().scan(job(tmp_path, files, ("src/A.sol", "src/Old.sol")))
    assert [(f.file, f.line, f.contract, f.function, f.rule_id) for f in report.findings] == [
        ("src/A.sol", 5, "A", "end", "suicidal")
    ]
    assert [(unit.unit, unit.status) for unit in report.problems] == [("src/Old.sol", "failed")]
    assert report.scanned == ("src/A.sol", "src/Old.sol") and "suicidal" in raw


def test_a_scan_of_nothing_is_not_clean(tmp_path):
    program("slither")
    with pytest.raises(CellFailed, match=r"Old\.sol: does not compile"):
        Slither().scan(job(tmp_path, {"Old.sol": OLD}, ("Old.sol",)))


def test_a_crash_costs_one_file_and_what_slither_only_logs_is_not_clean(tmp_path, monkeypatch):
    """The lines are those of Slither 0.11.6, which exits 0 after the first two."""
    logs = {
        "B.sol": "ERROR:ContractSolcParsing:Impossible to generate IR for B.pay (B.sol#3-9):\n 'NoneType'",
        "C.sol": "ERROR:ContractSolcParsing:Missing function Variable not found: fee (context C)",
        "D.sol": "Traceback (most recent call last):\nAssertionError",
    }
    built = []

    def run(self, *arguments):
        if "D.sol" not in built[-1]:
            arguments[-1].write_text(json.dumps({"success": True, "error": None, "results": {}}))
        log = "\n".join(logs.get(path, "") for path in built[-1])
        return CompletedProcess(arguments, int("D.sol" in built[-1]), "", log)

    monkeypatch.setattr(Project, "build", lambda self, paths: built.append(paths) or {})
    monkeypatch.setattr(Project, "run", run)
    files = dict.fromkeys(("A.sol", *logs), PRAGMA)
    report, _ = Slither().scan(job(tmp_path, files, tuple(files)))
    assert [(unit.unit, unit.status, unit.reason) for unit in report.problems] == [
        ("B.sol", "truncated", "Slither could not analyse B.pay"),
        (
            "(whole run)",
            "truncated",
            "Slither read a contract in part: Missing function Variable not found: fee (context C)",
        ),
        ("D.sol", "failed", "Slither ended with code 1: AssertionError"),
    ]


def test_what_is_refused_before_any_work(tmp_path, monkeypatch):
    monkeypatch.setattr(slither, "find_program", lambda name: None)
    with pytest.raises(NotApplicable):
        Slither().check(job(tmp_path, {}, ("app.py",)))
    with pytest.raises(BadInput, match="slither-analyzer"):
        Slither().check(job(tmp_path, {}, ("A.sol",)))
