"""Other people's published numbers, through `vulnbench score` and `vulnbench rescore`."""

from tests.support.commands import sql
from tests.support.imports import figures, scored
from tests.support.needs import shared_data

OWASP = "tp fn tn fp owasp_score"
LITMUS = "tp fp fn fp_per_case"


def test_zap_and_semgrep_on_benchmark_java_share_a_leaderboard(workspace):
    labels = ("--ground-truth", shared_data("owasp-java/expectedresults-1.2.csv"))
    [zap], _ = scored(
        workspace, "score", shared_data("owasp-java/Benchmark_1.2-ZAPweekly-20160905.xml"), *labels
    )
    assert figures(zap, OWASP) == (306, 1109, 1322, 3, 0.198361)
    by_category = {
        name: figures({"metrics": each}, "tp fn tn fp") for name, each in zap["by_category"].items()
    }
    assert len(by_category) == 11
    assert {name: counts for name, counts in by_category.items() if counts[0] or counts[3]} == {
        "cmdi": (41, 85, 125, 0),
        "securecookie": (36, 0, 31, 0),
        "sqli": (158, 114, 229, 3),
        "xss": (71, 175, 209, 0),
    }

    [semgrep], _ = scored(workspace, "score", shared_data("owasp-java/semgrep-1.190.json"), *labels)
    assert figures(semgrep, OWASP) == (1248, 167, 773, 552, 0.439646)
    assert sql("SELECT target, condition, policy, tp FROM leaderboard ORDER BY score DESC") == [
        ("owasp-java", "semgrep", "related", 1248),
        ("owasp-java", "zap", "related", 306),
    ]

    [strict], _ = scored(workspace, "rescore", "--condition", "semgrep", "--policy", "strict")
    assert figures(strict, OWASP) == (1118, 297, 773, 552, 0.348737)
    assert counts_in_matches() == sql("SELECT tp, fp, fn, tn FROM scorecards ORDER BY scorecard_id")


def counts_in_matches():
    counts = ", ".join(f"count_if(outcome = '{each}')" for each in ("TP", "FP", "FN", "TN"))
    return sql(f"SELECT {counts} FROM matches GROUP BY scorecard_id ORDER BY scorecard_id")


def test_bandit_on_benchmark_python(workspace):
    report = shared_data("owasp-python/BenchmarkPython-Bandit.sarif")
    labels = ("--ground-truth", report.with_name("expectedresults-0.1.csv"))
    [bandit], _ = scored(workspace, "score", report, *labels, "--policy", "official")
    assert (bandit["condition"], *figures(bandit, OWASP)) == ("bandit", 114, 343, 739, 47, 0.076466)


def test_semgrep_and_sonnet_on_realvuln(workspace):
    reports, labels = shared_data("realvuln/scan-results"), shared_data("realvuln/ground-truth")
    rules = ("--policy", "realvuln")
    # All 25 apps are pooled in tests/scoring/families/test_located.py, without a Dagster run for each.
    apps = ("--only", "pygoat", "python-app")
    [pygoat], ended = scored(
        workspace, "score", reports, "--ground-truth", labels, "--tool", "semgrep", *apps, *rules
    )
    assert (pygoat["target"], figures(pygoat)) == ("realvuln-pygoat", (18, 115, 52, 9))
    assert "1 of 2 apps" in ended.out
    assert "realvuln-python-app." in ended.out

    sonnet = reports / "realvuln-pygoat" / "claude-sonnet-4-6-agentic-v1"
    records, _ = scored(workspace, "score", sonnet, "--ground-truth", labels / "realvuln-pygoat", *rules)
    assert [figures(each) for each in records] == [(38, 10, 32, 9), (30, 12, 40, 10), (29, 11, 41, 9)]
    assert {(each["target"], each["condition"]) for each in records} == {("realvuln-pygoat", sonnet.name)}
    assert counts_in_matches() == sql("SELECT tp, fp, fn, tn FROM scorecards ORDER BY scorecard_id")


def test_the_example_and_slither_on_litmus(workspace):
    labels = ("--ground-truth", shared_data("litmus/bench"), "--policy", "litmus")
    [example], _ = scored(workspace, "score", shared_data("litmus/example-findings.json"), *labels)
    assert figures(example, LITMUS) == (4, 1, 0, 0.25)

    report = shared_data("litmus/slither-0.11.6.json")
    [slither], _ = scored(workspace, "score", report, *labels, "--only", "case001,case002", "case003")
    assert figures(slither, f"{LITMUS} fp_per_tp") == (1, 6, 2, 2.0, 6.0)
    assert [round(each, 2) for each in figures(slither, "recall precision")] == [0.33, 0.14]
