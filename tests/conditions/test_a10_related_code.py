import pytest

from tests.support.provider import found
from tests.support.suites import counts, number_in, run_cell

MODEL = "local:one"
HELPERS = "def clean(value):  # safe\n    return 'fixed'\n\n\ndef unused():\n    return 'UNRELATED'\n"


@pytest.fixture
def run(workspace, suite, provider):
    (suite.source / "helpers.py").write_text(HELPERS)
    (suite.source / "case_002.py").write_text(
        "from helpers import clean\nfrom case_001 import page_1\n"
        "def page_2():\n    db.execute(clean(page_1(request.args['q'])))\n"
    )
    return lambda condition="A10", **knobs: run_cell(workspace, suite.target, condition, MODEL, knobs)


def test_a_helper_is_shown_blinded_and_no_other_case_is(provider, run):
    def script(asked):
        is_tainted = "request.args" in asked.prompt and "return 'fixed'" not in asked.prompt
        return {"findings": [found(89, 2)] * (is_tainted and number_in(asked.prompt) < 3)}

    provider.script = script
    assert counts(run("B3")) == (1, 1, 3, 3)
    provider.asked.clear()
    result = run()
    assert (counts(result), result.evaluation.trace["files_with_context"]) == ((1, 0, 3, 4), 1)
    [asked] = provider.asked  # the files that refer to nothing have B3's calls
    assert [word for word in ("UNRELATED", "safe", "def page_1", "case_00") if word in asked.prompt] == []


def test_an_edit_to_a_helper_makes_the_cell_stale(suite, provider, run):
    run()
    (suite.source / "helpers.py").write_text(HELPERS.replace("'fixed'", "value"))
    provider.asked.clear()
    run()
    assert ["return value" in asked.prompt for asked in provider.asked] == [True]


def test_what_the_cap_leaves_out_is_noted(provider, run):
    [note] = [each for each in run(context_tokens=5).evaluation.notes if "context_tokens" in each]
    assert note.startswith("For 1 file(s)")
    assert not any("CONTEXT" in asked.prompt for asked in provider.asked)
