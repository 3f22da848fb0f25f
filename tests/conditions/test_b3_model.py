from tests.support.provider import found
from tests.support.suites import counts, cwe_of, number_in, run_cell
from vulnbench_dagster.store.loading import load_outcome


def test_a_perfect_model_scores_one(workspace, suite, provider):
    def perfect(asked):
        number = number_in(asked.prompt)
        return {"findings": [found(cwe_of(number), 2, "confirmed" if number % 2 else "not_supported")]}

    provider.script = perfect
    result = run_cell(workspace, suite.target, "B3", "local:one")
    assert (counts(result), result.scorecard.metrics["owasp_score"]) == ((4, 0, 0, 4), 1)
    assert len(load_outcome(workspace, result.evaluation.evaluation_id).findings) == 8
    assert result.evaluation.n_findings == 4


def test_prompts_do_not_depend_on_the_labels(workspace, suite, provider):
    result = run_cell(workspace, suite.target, "B3", "local:one")
    sent = sorted(str(asked.body) for asked in provider.asked)
    assert not any(word in "".join(sent) for word in ("sqli", "cmdi", "CWE-89", "CWE-78"))
    suite.labels.write_text(suite.labels.read_text().replace("true,89", "false,79"))
    run_cell(workspace, suite.target, "B3", "local:one", fresh_since=result.scorecard.scored_at)
    assert sorted(str(asked.body) for asked in provider.asked[8:]) == sent


def test_numbers_out_of_range_are_not_guessed_at(workspace, suite, provider):
    provider.script = lambda asked: {"findings": [found(10**30, -4, confidence=85)]}
    result = run_cell(workspace, suite.target, "B3", "local:one", {"max_files": 1})
    [finding] = load_outcome(workspace, result.evaluation.evaluation_id).findings
    assert (finding.cwes, finding.line, finding.confidence) == ((), None, None)
