"""D1 and D2, against a scripted server."""

import json
import re
import subprocess
import sys
import threading
from pathlib import Path

import pytest

import vulnbench_dagster as vb
from tests.support.browser import browser_page
from tests.support.commands import sql, vulnbench
from tests.support.matrix import price
from tests.support.money import foresee_exactly
from tests.support.provider import PREFIXES, Drop, Status, Text, calls, found
from tests.support.suites import counts, number_in, run_cell
from vulnbench_dagster.core.targets import Target
from vulnbench_dagster.corpora.targets import remember
from vulnbench_dagster.reports.page.transcripts import Transcripts
from vulnbench_dagster.store.loading import load_outcome
from vulnbench_dagster.store.publisher import publish

MODEL = "local:one"
CLEAN = {"findings": []}
SHOP = {
    "web/views.py": "from shop.orders import find\n\n\ndef search(web):\n    return find(web.args['q'])\n",
    "shop/orders.py": "from shop.db import where\n\n\ndef find(name):\n    return where(f'a = {name}')\n",
    "shop/db.py": "import sqlite3\n\n\ndef where(clause):\n    return sqlite3.connect('d').execute(clause)\n",
    "settings.ini": "[db]\nmode = strict\n",
}


@pytest.fixture
def shop(tmp_path):
    source = tmp_path / "shop"
    for name, text in SHOP.items():
        (source / name).parent.mkdir(parents=True, exist_ok=True)
        (source / name).write_text(text)
    (source / "labels.csv").write_text("id,file,line,cwe\nTHE-LABEL,shop/db.py,5,89\n")
    return Target(name="shop", source=source, ground_truth=source / "labels.csv")


@pytest.fixture
def run(workspace, shop, provider):
    return lambda knobs=None, **settings: run_cell(workspace, shop, "D1", MODEL, knobs, **settings)


def is_for(asked, path):
    return f"File: {path}\n" in asked.turns[0]


def tracing(asked):
    """Follows the request's value from the view to the query, and reports only what it was shown."""
    if not is_for(asked, "web/views.py"):
        return CLEAN
    seen = "".join(asked.results)
    if "where(f" not in seen:
        return calls(("find_definition", {"name": "find"}))
    if ".execute(clause)" not in seen:
        return calls(("read_file", {"path": "shop/db.py"}))
    return {"findings": [found(89, 5, file="shop/db.py")]}


def results_of(provider, run, *wanted):
    """What the agent of the view gets for these calls."""
    provider.script = lambda asked: (
        calls(*wanted) if is_for(asked, "web/views.py") and not asked.results else CLEAN
    )
    assert run().scorecard.status == "complete"
    return next(asked.results for asked in provider.asked if asked.results)


@pytest.mark.parametrize("prefix", PREFIXES)
def test_a_bug_that_spans_three_files_is_found_and_a_rerun_makes_no_call(workspace, shop, provider, prefix):
    provider.script = tracing
    result = run_cell(workspace, shop, "D1", f"{prefix}:one")
    assert (result.scorecard.status, counts(result)[:3], len(provider.asked)) == ("complete", (1, 0, 0), 5)
    assert sql("SELECT unit, turn, tool, opened, shown FROM tool_calls ORDER BY turn") == [
        ("web/views.py", 1, "find_definition", None, ["shop/orders.py"]),
        ("web/views.py", 2, "read_file", "shop/db.py", ["shop/db.py"]),
    ]
    assert counts(run_cell(workspace, shop, "D1", f"{prefix}:one", {"max_turns": 9})) == counts(result)
    assert len(provider.asked) == 5


def test_a_killed_agent_repeats_no_turn(workspace, shop, provider, run):
    arrived = threading.Event()
    provider.script = lambda asked: arrived.set() or Drop(60) if asked.results[1:] else tracing(asked)
    code = f"""
from pathlib import PosixPath
from tests.support.suites import Target, run_cell
from vulnbench_dagster.core.workspace import Workspace
target = Target.model_validate_json({shop.model_dump_json()!r})
run_cell({workspace!r}, target, "D1", {MODEL!r}, concurrency=1)
"""
    process = subprocess.Popen([sys.executable, "-c", code], cwd=Path(__file__).parents[2])
    assert arrived.wait(120)
    process.kill(), process.wait()
    provider.script, provider.asked = tracing, []
    assert counts(run())[0] == 1
    assert [len(asked.results) for asked in provider.asked] == [2]


def test_a_budget_stops_between_turns_and_the_next_run_goes_on(workspace, provider, run, monkeypatch):
    foresee_exactly(monkeypatch)
    price(workspace, MODEL)
    provider.script = tracing
    assert run(budget=0.04, concurrency=1).scorecard.status == "incomplete"
    assert (counts(run(budget=0.01))[0], len(provider.asked)) == (1, 5)


def test_nothing_outside_the_source_can_be_reached(shop, provider, run, tmp_path):
    (secret := tmp_path / "secret.py").write_text("def leak():\n    return 'TOP_SECRET'\n")
    (shop.source / "link.ini").symlink_to(secret)
    (shop.source / "up").symlink_to(tmp_path)
    (shop.source / "alias.ini").symlink_to(shop.ground_truth)
    (shop.source / "alias.py").symlink_to(shop.source / "local.py")
    (shop.source / ".gitignore").write_text("local.py\n")
    (shop.source / "local.py").write_text("PASSWORD = 'TOP_SECRET'\n")
    paths = ("../secret.py", "web/../../secret.py", str(secret), "link.ini", "up/secret.py", "labels.csv")
    wanted = [("read_file", {"path": path}) for path in (*paths, "local.py", "alias.ini", "alias.py")]
    wanted += [
        (tool, {"path": path, "pattern": "."}) for tool in ("list_files", "search") for path in ("..", "up")
    ]
    wanted += [("search", {"pattern": "TOP.SECRET|THE.LABEL"}), ("find_definition", {"name": "leak"})]
    provider.script = lambda asked: (
        calls(*rest[:8])
        if is_for(asked, "web/views.py") and (rest := wanted[len(asked.results) :])
        else CLEAN
    )
    run()
    results = max((asked.results for asked in provider.asked), key=len)
    assert [each.startswith("Error") for each in results] == [True] * 13 + [False] * 2
    sent = json.dumps([asked.body for asked in provider.asked])
    assert ("TOP_SECRET" in sent, "THE-LABEL" in sent) == (False, False)


def test_each_tool_gives_what_it_says(provider, run):
    listed, searched, read, used, setting = results_of(
        provider,
        run,
        ("list_files", {}),
        ("search", {"pattern": "(?i)^IMPORT", "path": "./shop/"}),
        ("read_file", {"path": "shop/db.py", "start_line": 4, "end_line": 4}),
        ("find_uses", {"name": "where"}),
        ("find_definition", {"name": "mode"}),
    )
    assert listed.split("\n")[1:-1] == sorted(SHOP)
    assert searched.split("\n")[1:-1] == ["shop/db.py:1: import sqlite3"]
    assert read.split("\n")[1:-1] == ["File: shop/db.py", "   4| def where(clause):"]
    assert ("shop/orders.py:5: return where(" in used, "shop/db.py" in used) == (True, False)
    assert "mode = strict" in setting


def test_a_wrong_call_is_an_error_that_the_model_can_read(provider, run):
    wanted = [("run", {}), ("read_file", {}), ("read_file", {"path": "shop/db.py", "start_line": 99})]
    wanted += [("search", {"pattern": each}) for each in ("(", "(?<=a)b", r"(\pL{50}){20}")]
    causes = ("the tools are", "path", "has 5", "RE2", "RE2", "too large")
    for result, cause in zip(results_of(provider, run, *wanted), causes, strict=True):
        assert result.startswith("Error")
        assert cause in result


def test_a_pattern_that_backtracks_without_end_is_answered(shop, provider, run):
    (shop.source / "long.ini").write_text("a" * 1500 + "!\n")
    assert results_of(provider, run, ("search", {"pattern": "^(a+)+$"})) == ["Nothing was found."]


def test_a_long_file_comes_in_pieces_and_a_turn_has_a_size(shop, provider, run):
    (shop.source / "big.ini").write_text("".join(f"key_{number} = value\n" for number in range(5000)))
    results = results_of(provider, run, *[("read_file", {"path": "big.ini"})] * 5)
    last = int(results[0].split("\n")[-3].partition("|")[0])
    assert results[0].endswith(f"start_line {last + 1} for more.")
    assert (max(map(len, results)) <= 12_000, results[-1].startswith("Not run")) == (True, True)


@pytest.mark.parametrize(
    ("knobs", "turns"),
    [({"max_turns": 3}, 3), ({"max_agent_tokens": 300}, 4), ({"max_agent_dollars": 0.005}, 2)],
)
def test_at_a_cap_the_agent_is_asked_for_what_it_has(workspace, provider, run, knobs, turns):
    price(workspace, MODEL)
    answer = {"findings": [found(89, 5, file="shop/db.py")]}
    provider.script = lambda asked: calls(("list_files", {})) if asked.tools else answer
    result, [cap] = run(knobs), knobs
    assert (result.scorecard.status, len(provider.asked)) == ("complete", 3 * turns)
    assert (result.evaluation.n_findings, result.evaluation.trace["caps_reached"]) == (1, {cap: 3})
    assert "3 of 3 agents reached a cap" in result.evaluation.notes[0]
    assert sql("SELECT DISTINCT reason FROM units") == [(f"reached its cap: {cap}",)]


def test_a_full_context_ends_the_exploring_and_not_the_unit(provider, run):
    def script(asked):
        if "sqlite3" in "".join(asked.results):
            return Status(400, "the input exceeds the context length")
        return calls(("read_file", {"path": "shop/db.py"})) if asked.tools else CLEAN

    provider.script = script
    result = run()
    assert (result.scorecard.status, result.evaluation.trace["caps_reached"]) == ("complete", {"context": 3})


def test_prose_is_never_taken_for_no_findings(provider, run):
    provider.script = lambda asked: Text("It looks fine.")
    assert (run().evaluation.coverage, len(provider.asked)) == (0, 6)
    provider.script = lambda asked: CLEAN
    assert (run().evaluation.coverage, len(provider.asked)) == (1, 9)


def test_an_edit_to_a_file_that_was_only_consulted_repays_only_what_follows_it(shop, provider, run):
    results_of(provider, run, ("read_file", {"path": "settings.ini"}))
    (shop.source / "settings.ini").write_text("[db]\nmode = lax\n")
    provider.asked.clear()
    run()
    assert ["mode = lax" in asked.prompt for asked in provider.asked] == [True]


def test_a_finding_outside_the_files_under_review_is_counted_in_a_note(provider, run):
    provider.script = lambda asked: {"findings": [found(798, 2, file="settings.ini")]}
    evaluation = run().evaluation
    assert (evaluation.n_findings, evaluation.notes[0][:12]) == (0, "3 finding(s)")


def test_a_case_sees_the_helpers_and_no_other_case_and_keeps_its_finding(workspace, suite, provider):
    (suite.source / "helpers.py").write_text("def digest():\n    return 'MD5'\n")

    def script(asked):
        if not asked.results:
            return calls(("search", {"pattern": "def |MD5"}))
        helper = next(row for row in asked.results[0].split("\n") if "MD5" in row).partition(":")[0]
        return {"findings": [found(89, 2, file=helper)]} if number_in(asked.turns[0]) == 1 else CLEAN

    provider.script = script
    result = run_cell(workspace, suite.target, "D1", MODEL, {"max_files": 8})
    assert {asked.prompt.count("def page_") for asked in provider.asked} == {1}
    assert "case_00" not in json.dumps([asked.body for asked in provider.asked])
    assert counts(result) == (1, 0, 3, 4)
    assert sql("SELECT shown FROM tool_calls WHERE unit = 'case_001.py'")[0][0] in (
        ["case_001.py", "helpers.py"],
        ["helpers.py", "case_001.py"],
    )


def test_d2_rejects_an_alert_by_what_it_read_and_keeps_one_whose_check_failed(workspace, shop, provider):
    alerts = [
        {"check_id": "r", "path": path, "start": {"line": 5}, "extra": {"metadata": {"cwe": "CWE-89"}}}
        for path in ("shop/db.py", "shop/orders.py")
    ]
    (report := workspace.root / "scan.json").write_text(json.dumps({"results": alerts}))

    def script(asked):
        if not asked.results:
            return calls(("read_file", {"path": "settings.ini"}))
        verdict = {
            "reason": asked.results[0].split("| ")[-1][:13],
            "verdict": "not_supported",
            "confidence": 0,
        }
        return Status(400) if is_for(asked, "shop/db.py") else {"alert_1": verdict}

    provider.script = script
    result = run_cell(workspace, shop, "D2", MODEL, {"scan_in": str(report)})
    findings = load_outcome(workspace, result.evaluation.evaluation_id).findings
    assert [(each.file, each.is_alarm) for each in findings] == [
        ("shop/db.py", True),
        ("shop/orders.py", False),
    ]
    assert (findings[1].evidence, result.scorecard.status) == ("mode = strict", "incomplete")


def test_a_dry_run_gives_a_range_that_holds_the_calls(workspace, shop, provider, tmp_path):
    price(workspace, MODEL)
    flags = ["--source", shop.source, "--ground-truth", shop.ground_truth, "-o", out := tmp_path / "o.json"]
    shown = vulnbench("run", "--condition", "D1", "--model", MODEL, *flags, "--dry-run", "--plain").out
    [row] = json.loads(out.read_text())
    assert (row["calls"], provider.asked) == (3, [])
    assert f"3 to {row['most']['calls']}" in shown
    assert 3 < row["most"]["calls"] <= 36
    assert row["cost_usd"] < row["most"]["cost_usd"]


def test_compare_gives_the_verdict_and_both_costs(workspace, provider, suite):
    price(workspace, MODEL)
    provider.script = lambda asked: calls(("list_files", {})) if asked.tools and not asked.results else CLEAN
    for condition in ("B3", "D1"):
        run_cell(workspace, suite.target, condition, MODEL)
    shown = vulnbench("compare", f"B3,{MODEL}", f"D1,{MODEL}").out
    assert "no significant difference" in shown
    assert re.search(r"Cost +A \$0.08 \(.+ tokens\), B \$0.16 \(", shown)


def test_the_report_shows_the_transcript_and_who_opened_the_file_of_a_miss(shop, workspace, provider, run):
    remember(workspace, shop)
    planted = "<script>planted = 1</script>"
    provider.script = lambda asked: (
        CLEAN
        if asked.results
        else calls(("read_file", {"path": planted if is_for(asked, "shop/db.py") else "shop/db.py"}))
    )
    run()
    vulnbench("report", "-o", report := workspace.root / "report.html")
    with browser_page() as page:
        page.goto(report.as_uri())
        page.locator(".mistake").click()
        page.get_by_text("Transcript of the agent of shop/db.py").click()
        shown = page.locator(".explained").inner_text()
    assert "was given it. It was opened by the agent of shop/orders.py and web/views.py." in shown
    assert f'Turn 1\n→ read_file {{"path": "{planted}"}}\nError' in shown
    assert 'Turn 2\n{"findings": []}' in shown


def test_a_file_that_no_agent_was_given_is_told_from_one_that_was_glimpsed_or_opened(
    workspace, provider, run
):
    wanted = [("search", {"pattern": "strict"}), ("read_file", {"path": "web/views.py"})]
    provider.script = lambda asked: CLEAN if asked.results else calls(*wanted)
    evaluation = run({"max_files": 1}).evaluation
    publish(workspace)
    files = ("shop/db.py", "web/views.py", "settings.ini", "shop/orders.py")
    assert list(map(Transcripts(workspace, evaluation).was_opened, files)) == [
        "Yes. Its own agent was given it.",
        "Yes. It was opened by the agent of shop/db.py.",
        "No. Only some of its lines came up in a result.",
        "No, never.",
    ]


def test_a_bundle_holds_tool_results_only_with_the_prompts(workspace, shop, provider, run, tmp_path):
    remember(workspace, shop)
    provider.script = tracing
    run()
    for name, has_code in (("with_text", False), ("with_prompts", True)):
        vb.Workspace().export(format="bundle", output=tmp_path / f"{name}.bundle", **{name: True})
        (tmp_path / name).mkdir()
        other = vb.Workspace(tmp_path / name)
        other.import_bundle(tmp_path / f"{name}.bundle")
        assert other.sql("SELECT count(*), bool_or(result LIKE '%sqlite3%') FROM tool_calls").row(0) == (
            2,
            has_code,
        )
