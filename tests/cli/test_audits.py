"""From an audit data set, through a detector and the judge, to ScaBench's and AuditAgent's files."""

import json

from tests.support.audits import answer, project, read_question, same_title
from tests.support.commands import sql, vulnbench
from tests.support.needs import shared_data
from tests.support.provider import Status, found
from vulnbench_dagster.core.chat import Completion
from vulnbench_dagster.providers.mock import Mock

TRAP = "<b>|[a](b)\n# x"


def reviewer_and_judge(asked):
    if asked.model == "two":
        truth, findings = read_question(asked.prompt)
        return Status(400) if truth["title"] == "bug 3" else same_title(truth, findings)
    place = {"contract": "Kiln", "function": "pay"}
    claims = [{"title": "bug 2", "verdict": "not_supported"}, {"title": TRAP}, {"title": "bug 1"}]
    items = [found(None, **place, **claim) for claim in claims]
    return {"findings": [{key: value for key, value in item.items() if key != "cwe"} for item in items]}


def test_one_command_runs_and_judges_a_data_set_and_its_exports_agree(provider, workspace, tmp_path):
    provider.script = reviewer_and_judge
    prices = '["api:openai:one"]\ninput = 0\noutput = 100\n["api:openai:two"]\ninput = 0\noutput = 1000\n'
    (workspace.resources / "prices.toml").write_text(prices)
    projects = [project("kiln", ["high", "low"]), project("mill", ["high", "low", "low"]), project("lost")]
    (data_set := tmp_path / "set.json").write_text(json.dumps(projects))
    for name in ("kiln", "mill"):
        (tmp_path / "code" / name).mkdir(parents=True)
        (tmp_path / "code" / name / "Attestation.sol").write_text(f"contract {name} {{}}")
    models = ("--model", "api:openai:one", "--judge", "api:openai:two")
    labels = ("--ground-truth", data_set, "--source", tmp_path / "code")

    ended = vulnbench("run", "--condition", "B3", *models, *labels, expect=1)
    assert "for want of their source: lost" in ended.err
    assert "Judge's cost" in ended.out
    assert sql(
        "SELECT target, status, tp, fp, fn, round(cost_usd, 6), round(judge_cost_usd, 6), judge_agreement "
        "FROM leaderboard WHERE target = 'kiln'"
    ) == [("kiln", "complete", 1, 1, 1, 0.001, 0.06, 1)]
    assert sql("SELECT status, fn FROM leaderboard WHERE target = 'mill'") == [("incomplete", 2)]
    assert sql(
        "SELECT vote, count(DISTINCT call_id) FROM votes JOIN model_calls USING (call_id) "
        "WHERE votes.target = 'kiln' GROUP BY ALL ORDER BY ALL"
    ) == [("full", 3), ("none", 3)]

    vulnbench("export", "--format", "scabench", "-o", tmp_path / "baseline")
    vulnbench("export", "--format", "auditagent", "-o", tmp_path / "scored")
    exported = json.loads((tmp_path / "baseline/baseline_kiln.json").read_text())
    assert (exported["files_analyzed"], exported["total_findings"]) == (1, 2)
    rows = json.loads((tmp_path / "scored/kiln_results.json").read_text())
    assert [(row["is_match"], row["is_fp"], row["severity_from_truth"]) for row in rows] == [
        (True, False, "High"),
        (False, False, "Low"),
        (False, True, "N/A"),
    ]
    matched = exported["findings"][rows[0]["index_of_finding_from_junior_auditor"]]
    assert (matched["title"], matched["location"], matched["confidence"]) == (
        "bug 1",
        "Kiln.pay, line 1",
        0.9,
    )
    report = (tmp_path / "scored/REPORT.md").read_text()
    assert "| All 2 with a score | incomplete | 5 | 4 | 2 | 0 | 1 | 2 | 0 | 50.0% | 40.0% | 44.4% |" in report
    assert "mill: The judge failed on 1 of 3" in report
    assert r"| \<b\>\|\[a\](b) \# x | high |" in report

    again = ("--target", "kiln", "--tool", "again", "--judge", "api:openai:one")
    provider.script = lambda asked: same_title(*read_question(asked.prompt))
    assert "judged its own findings" in vulnbench("score", tmp_path / "baseline", *again).out
    assert sql("SELECT tp, fp, fn FROM leaderboard WHERE condition = 'again'") == [(1, 1, 1)]
    vulnbench("export", "--format", "auditagent", "-o", tmp_path / "both")
    assert sorted(path.parent.name for path in tmp_path.glob("both/*/REPORT.md")) == [
        "B3-api-openai-one",
        "again",
    ]


def test_scabench_s_baseline_folder_is_judged_whole_and_then_again_with_no_call(monkeypatch):
    calls = []

    def complete(self, request, repeat):
        calls.append(repeat)
        reply = json.dumps({"explanation": "", "match": "full", "finding": 1})
        return Completion(text=reply, status="ok", stop_reason="stop", input_tokens=1, output_tokens=1)

    monkeypatch.setattr(Mock, "complete", complete)
    labels = shared_data("scabench/curated-2025-08-18.json")
    command = ("score", shared_data("scabench/baseline-results"), "--ground-truth", labels, "--judge", "mock")
    knobs = ("--config", {"judge_iterations": 1})
    assert "31 of 31 apps" in vulnbench(*command, *knobs, expect=None).out
    assert sql("SELECT count(*), sum(tp + fn), sum(n_findings) FROM leaderboard") == [(31, 555, 1151)]
    assert sql("SELECT count(*) FROM matches WHERE outcome = 'unjudged'") == [(0,)]
    assert sql("SELECT count(*) FROM votes") == [(len(calls),)]
    calls.clear()
    vulnbench(*command, *knobs, expect=None)
    assert calls == []


def test_c3_s_rules_need_no_class_on_an_audit(provider, tmp_path):
    def author_and_judge(asked):
        if asked.model == "two":
            return answer(findings := read_question(asked.prompt)[1], "full", findings[0].get("title"))
        return {"rules": [{"message": "anyone may end it", "yaml": "languages: [generic]\npattern: end()"}]}

    provider.script = author_and_judge
    (data_set := tmp_path / "set.json").write_text(json.dumps([project("kiln")]))
    (source := tmp_path / "kiln").mkdir()
    for name in ("A", "B"):
        (source / f"{name}.sol").write_text(f"contract {name} {{ function end() public {{}} }}")
    models = ("--model", "local:one", "--judge", "local:two")
    vulnbench("run", "--condition", "C3", *models, "--ground-truth", data_set, "--source", source)
    assert sql("SELECT status, tp, fp, fn FROM leaderboard") == [("complete", 1, 0, 0)]


def test_an_imported_report_is_split_at_its_models_cutoff_by_the_projects_dates(provider, tmp_path):
    provider.script = lambda asked: same_title(*read_question(asked.prompt))
    titles = {"kiln_2030_01": "bug 1", "mill_2031_06": "something else"}
    (data_set := tmp_path / "set.json").write_text(json.dumps(list(map(project, titles))))
    (reports := tmp_path / "reports").mkdir()
    for name, title in titles.items():
        finding = {"title": title, "description": "d", "severity": "high", "reported_by_model": "one"}
        (reports / f"baseline_{name}.json").write_text(json.dumps({"project": name, "findings": [finding]}))
    vulnbench("score", reports, "--ground-truth", data_set, "--judge", "api:openai:two")
    vulnbench("models", "add", "api:openai:one", "--cutoff", "2030-12-31")
    said = " ".join(vulnbench("leaderboard").out.split())
    assert "1.000 on 1 bug from before its training cut-off of 2030-12-31, and 0.000 on 1 bug" in said
