"""What the report says, read from its Markdown."""

import dagster as dg
import pytest

from tests.support.commands import vulnbench
from tests.support.made_up import made_up
from tests.support.needs import shared_data
from tests.support.results import flagging, imported, realvuln, semgrep_and_zap
from tests.support.studies import ONE, REAL, SAFE, reviewing, whole_study
from tests.support.suites import run_cell
from vulnbench_dagster.core.targets import Target
from vulnbench_dagster.resources.instance import open_instance


@pytest.fixture
def markdown(tmp_path):
    def written(*flags):
        vulnbench("report", "-o", tmp_path / "report.md", *flags)
        return (tmp_path / "report.md").read_text()

    return written


def test_real_results(workspace, markdown):
    semgrep_and_zap(workspace)
    realvuln(workspace, ["pygoat", "dvpwa", "dsvw", "vampi", "vulpy"])
    text = markdown()
    assert "claude-sonnet-4-6-agentic-v1 has the highest F1 of 2" in text
    assert "| 1 | semgrep | 0.440 | 0.402 to 0.474 | 1,248 | 552 | 167 | 773 | 146 |" in text
    assert "| 2 | zap | 0.198 | 0.187 to 0.209 | 306 | 3 | 1,109 | 1,322 |" in text
    assert (
        "| flag everything | 0.000 |  | 1,415 | 1,325 | 0 | 0 | 0 | 0.516 | 1.000 | 1.000 | 0.681 |" in text
    )
    assert "## 5 applications, pooled" in text
    assert "Not known yet" in markdown("--target", "java")


def test_a_whole_study(workspace, suite, provider, markdown):
    whole_study(workspace, suite, provider)
    calls, text = len(provider.asked), markdown()
    assert len(provider.asked) == calls
    # The unblinded run scores 1, and must not be the answer.
    assert "B3 · local:two · blind=true has an OWASP score of 0.900, against 0.000" in text
    assert "Best wiring with local:two. B3 · local:two · blind=true has the highest" in text
    assert "C1 · local:two removes 8 false alarms of B1 and loses 2 real bugs" in text
    assert "| 1.000 | 0.900 | -0.100 (95% interval" in text.partition("### Blinded against unblinded")[2]
    assert (
        r"B1 at \$0.00, then B3 · local:one at \$0.04, then B3 · local:two · blind=false at \$0.22." in text
    )
    assert "Unblinded, and run blinded too: B3 · local:two · blind=false." in text
    assert "History across releases" not in text  # two models, and no two versions of one


@pytest.mark.parametrize(
    ("cases", "broken", "answer"),
    [
        (REAL, [], "Yes: the model helps on suite."),
        (REAL[:11], [], "Not so far: the model is not shown to help on suite."),
        (SAFE, [], "Not so far: the model does worse on suite."),
        (REAL, REAL, "Not known yet"),
        (REAL, [2], "Yes: the model helps on suite."),
    ],
)
def test_the_answer_follows_the_paired_test(workspace, suite, provider, markdown, cases, broken, answer):
    made_up(workspace, suite.target, "scanner", REAL[:10])
    reviewing(workspace, suite.target, provider, ONE, cases, broken=broken)
    assert answer in markdown()


def test_mock_answers_nothing(workspace, suite, markdown):
    made_up(workspace, suite.target, "scanner", SAFE)
    run_cell(workspace, suite.target, "B3", "mock")
    assert "**Not known yet" in markdown()


def test_no_claim_is_made_while_the_interval_holds_zero(workspace, markdown):
    folder = shared_data("litmus")
    target = Target(name="litmus", ground_truth=folder / "bench")
    imported(workspace, target, folder / "example-findings.json", "llm")
    imported(workspace, target, shared_data("litmus/slither-0.11.6.json"), "slither")
    text = markdown()
    assert "A test cannot tell it from slither." in text
    assert "(95% interval -0.030 to +1.000)" in vulnbench("compare", "slither", "llm").out


def test_what_mock_judged_has_no_rank(markdown):
    labels = shared_data("scabench/curated-2025-08-18.json")
    flags = ["--ground-truth", labels, "--only", "liquid-ron", "--judge", "mock"]
    vulnbench("score", shared_data("scabench/baseline-results"), *flags)
    assert "|  | scabench (no real judge) |" in markdown()


def test_a_failed_run_is_shown_as_one(workspace, suite, markdown, tmp_path):
    flagging(
        workspace, suite, "tool", [], errors=[{"level": "error", "type": "Fatal error", "message": "oom"}]
    )
    assert "| tool (failed) | n/a |" in markdown()
    vulnbench("report", "-o", tmp_path / "report.html")
    assert "oom" in (tmp_path / "report.html").read_text()
    assert "oom" in markdown()


def test_bad_input(workspace, suite, tmp_path):
    assert "no results yet" in vulnbench("report", expect=2).err
    flagging(workspace, suite, "tool", REAL)
    assert ".html or .md" in vulnbench("report", "-o", tmp_path / "report.pdf", expect=2).err
    assert "Did you mean 'suite'" in vulnbench("report", "--target", "suit", expect=2).err
    assert "Unknown policy" in vulnbench("report", "--policy", "litmus", expect=2).err
    assert not list(workspace.root.glob("vulnbench-report.*"))


def test_the_whole_report_is_an_asset_that_the_ui_shows(workspace, suite):
    flagging(workspace, suite, "tool", REAL)
    vulnbench("report")
    with open_instance(workspace) as instance:
        metadata = instance.get_latest_materialization_event(
            dg.AssetKey("report")
        ).asset_materialization.metadata
    page = workspace.root / "vulnbench-report.html"
    assert metadata["path"].value == str(page)
    assert "<svg" in page.read_text()
    assert metadata["report"].value == page.with_suffix(".md").read_text()
